package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/orient/orient/sofic"
	"github.com/orient/orient/sofic/cellular"
)

func soficSimulateCommand(c *console) *cobra.Command {
	budget, cells, runs, seed := sofic.DefaultBudget(), 24, 20, uint64(0)
	cmd := &cobra.Command{
		Use:     "simulate NETWORK",
		Short:   "Integrate the network on a ring, and check the mosaics it settles on",
		Example: "  orient sofic simulate examples/sofic/example-1.json --cells 24 --runs 20",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			n, err := readSoficNetwork(c, args[0])
			if err != nil {
				return err
			}
			r, err := n.Simulate(cmd.Context(), cells, runs, seed, budget)
			if err != nil {
				return err
			}
			return errors.Join(c.print(r, func(w io.Writer) { writeSimulation(w, r) }), r.Err())
		},
	}
	cmd.Flags().Var(soficCount{&cells, 1, 1 << 20}, "cells", "the length of the ring")
	cmd.Flags().Var(soficCount{&runs, 1, 1 << 20}, "runs", "how many random states to start from")
	cmd.Flags().Uint64Var(&seed, "seed", 1, "the seed of those states")
	registerSoficBudget(cmd, &budget)
	return cmd
}

func writeSimulation(w io.Writer, r *cellular.Simulation) {
	fmt.Fprintf(w, "runs\t%d\nsettled on a mosaic\t%d\nin the solution space\t%d\n", r.Runs, r.Settled, r.Admissible)
	for k, row := range r.Mosaic {
		fmt.Fprintf(w, "layer %d\t%s\n", k+1, row)
	}
}
