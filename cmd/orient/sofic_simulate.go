package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/orient/orient/sofic"
)

type soficSimulateResult struct {
	Runs       int      `json:"runs"`
	Settled    int      `json:"settled"`
	Admissible int      `json:"admissible"`
	Mosaic     []string `json:"mosaic"` // the last to settle, from layer 1
}

func soficSimulateCommand(c *console) *cobra.Command {
	budget, cells, seed, r := sofic.DefaultBudget(), 24, uint64(0), soficSimulateResult{Runs: 20}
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
			ctx, cancel := budget.Start(cmd.Context())
			defer cancel()
			for run := range r.Runs {
				rows, err := n.Settle(ctx, cells, seed<<20+uint64(run), budget)
				if err != nil {
					return err
				}
				if rows == nil {
					continue
				}
				admitted, err := n.Admits(ctx, rows, budget)
				if err != nil {
					return err
				}
				r.add(rows, admitted)
			}
			if err := c.print(r, r.table); err != nil || r.Admissible == r.Settled {
				return err
			}
			return errors.New("a mosaic is not in the solution space, which is a fault in this program; please report the network")
		},
	}
	cmd.Flags().Var(soficCount{&cells, 1, 1 << 20}, "cells", "the length of the ring")
	cmd.Flags().Var(soficCount{&r.Runs, 1, 1 << 20}, "runs", "how many random states to start from")
	cmd.Flags().Uint64Var(&seed, "seed", 1, "the seed of those states")
	registerSoficBudget(cmd, &budget)
	return cmd
}

func (r *soficSimulateResult) add(rows []sofic.Word, admitted bool) {
	if r.Settled++; admitted {
		r.Admissible++
	}
	r.Mosaic = nil
	for _, row := range rows {
		r.Mosaic = append(r.Mosaic, row.String())
	}
}

func (r soficSimulateResult) table(w io.Writer) {
	fmt.Fprintf(w, "runs\t%d\nsettled on a mosaic\t%d\nin the solution space\t%d\n", r.Runs, r.Settled, r.Admissible)
	for k, row := range r.Mosaic {
		fmt.Fprintf(w, "layer %d\t%s\n", k+1, row)
	}
}
