package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/orient/orient/models/autoencoder"
)

func init() { commands = append(commands, decodeCommand) }

func decodeCommand(c *console) *cobra.Command {
	var data dataFlags
	var device deviceFlags
	cmd := &cobra.Command{
		Use:     "decode MODEL CODES",
		Short:   "Write each code's row, in the data's units, as CSV",
		Example: "  orient decode mirror.safetensors codes.csv\n  orient encode mirror.safetensors examples/iris.csv | orient decode mirror.safetensors -",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			backend, err := device.backend(c)
			if err = errors.Join(err, data.prepare(c)); err != nil {
				return err
			}
			m, err := autoencoder.Load(args[0])
			if err != nil {
				return err
			}
			codes, err := m.ReadCodes(cmd.Context(), args[1], data.Options)
			if err != nil {
				return err
			}
			printDataNotes(c, codes)
			rows, err := m.Decode(cmd.Context(), backend, codes.X)
			if err != nil {
				return err
			}
			return writeNumbers(cmd.Context(), c, m.Schema.Inputs(), rows)
		},
	}
	data.register(cmd)
	hideFlags(cmd, "label", "text")
	device.register(cmd)
	return cmd
}

// hideFlags keeps out of the help those of a shared set of flags that a command has little use for.
func hideFlags(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		_ = cmd.Flags().MarkHidden(name) // fails only for a flag that is not there to hide
	}
}
