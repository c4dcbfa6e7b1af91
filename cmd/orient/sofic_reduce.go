package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/orient/orient/internal/atomicfile"
	"github.com/orient/orient/sofic"
	"github.com/orient/orient/sofic/cellular"
)

func soficReduceCommand(c *console) *cobra.Command {
	budget, radius, out := sofic.DefaultBudget(), 3, ""
	cmd := &cobra.Command{
		Use:     "reduce NETWORK",
		Short:   "Find a shallower network with exactly the same output shift",
		Example: "  orient sofic reduce examples/sofic/example-1.json --out one-layer.json",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := checkWritable(out); err != nil {
				return err
			}
			n, err := readSoficNetwork(c, args[0])
			if err != nil {
				return err
			}
			r, err := cellular.Reduce(cmd.Context(), n, radius, budget)
			if err != nil {
				return err
			}
			if out != "" && r.Network == nil {
				c.notef("No layer was removed, so %s was not written.", out)
			} else if out != "" {
				if err := atomicfile.Write(out, r.Network.Write); err != nil {
					return err
				}
			}
			return c.print(r, func(w io.Writer) {
				fmt.Fprintf(w, "layers before\t%d\nlayers after\t%d\nreason\t%s\n", r.Before, r.After, r.Reason)
				if r.Network != nil {
					writeSoficLayers(w, r.Network.Layers)
				}
			})
		},
	}
	cmd.Flags().Var(soficCount{&radius, 0, 500}, "max-radius", "the farthest offset that a new template may have")
	cmd.Flags().StringVar(&out, "out", "", "write the shallower network to `FILE`")
	registerSoficBudget(cmd, &budget)
	return cmd
}
