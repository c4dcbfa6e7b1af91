package main

import (
	"github.com/spf13/cobra"

	"github.com/orient/orient/models"
)

func init() { commands = append(commands, inspectCommand) }

func inspectCommand(c *console) *cobra.Command {
	var data dataFlags
	cmd := &cobra.Command{
		Use:     "inspect DATA|MODEL",
		Short:   "Describe a table, a generated problem or a model",
		Example: "  orient inspect examples/iris.csv\n  orient inspect iris.safetensors --json",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if args[0] == "-" || !models.IsFile(args[0]) {
				return inspectData(cmd.Context(), c, &data, args[0])
			}
			model, _, err := loadModel(args[0])
			if err != nil {
				return err
			}
			return model.inspect(c)
		},
	}
	data.register(cmd)
	data.registerTest(cmd)
	return cmd
}
