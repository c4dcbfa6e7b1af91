package main

import (
	"github.com/spf13/cobra"

	"github.com/orient/orient"
	"github.com/orient/orient/internal/setting"
)

func importCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Read a dense classifier from ONNX, or from the safetensors of a PyTorch Sequential",
		Example: "  orient import network.onnx --classes cat,dog --out model.safetensors\n" +
			"  orient import state.safetensors --activation relu --out model.safetensors",
		Args: cobra.ExactArgs(1),
	}
	s := c.settings(cmd, setting.Of["import"])
	reword(cmd, "label", "the NAME of the class column in tables for this model (default label)")
	reword(cmd, "activation", "the hidden layers' FUNCTION, for safetensors: relu, hardtanh, tanh or sigmoid")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return c.show(orient.Import(cmd.Context(), args[0], *s))
	}
	return cmd
}
