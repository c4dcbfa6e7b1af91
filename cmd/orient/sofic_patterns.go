package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/orient/orient/sofic"
)

func soficPatternsCommand(c *console) *cobra.Command {
	budget := sofic.DefaultBudget()
	cmd := &cobra.Command{
		Use:     "patterns NETWORK",
		Short:   "List the local patterns that each template admits",
		Example: "  orient sofic patterns examples/sofic/example-1.json",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			n, err := readSoficNetwork(c, args[0])
			if err != nil {
				return err
			}
			patterns, err := n.AsPatterns(cmd.Context(), budget)
			if err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			}
			return c.print(patterns, func(w io.Writer) { writeSoficLayers(w, patterns.Layers) })
		},
	}
	registerSoficBudget(cmd, &budget)
	return cmd
}
