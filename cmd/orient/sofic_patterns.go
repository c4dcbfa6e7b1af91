package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/orient/orient/sofic"
	"github.com/orient/orient/sofic/cellular"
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
			if len(n.Layers) == 0 {
				return fmt.Errorf("%s is a list of local patterns already; give a network of templates", args[0])
			}
			patterns := cellular.Network{Layers: make([]cellular.Layer, n.Depth())}
			for k := range patterns.Layers {
				if patterns.Layers[k], err = n.LocalPatterns(cmd.Context(), k+1, budget); err != nil {
					return fmt.Errorf("layer %d: %w", k+1, err)
				}
			}
			return c.print(patterns, func(w io.Writer) { writeSoficLayers(w, patterns.Layers) })
		},
	}
	registerSoficBudget(cmd, &budget)
	return cmd
}
