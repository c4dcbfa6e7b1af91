package main

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/orient/orient"
	"github.com/orient/orient/internal/setting"
)

const (
	sweepTrainExample = `  orient sweep train cubes --vary init=exact,random --seeds 5 --report starts.html
  orient sweep train a.csv b.csv --init random --vary lr=0.01,0.001 --vary batch=32,256 --out runs.csv`
	sweepAutoencodeExample = `  orient sweep autoencode cubes:levels=1 --vary arch=4-16-2-16-4,4-16-3-16-4 --seeds 3`
)

func sweepCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "sweep",
		Short:   "Run train or autoencode over data, flags and seeds, and compare the results",
		Example: sweepTrainExample + "\n" + sweepAutoencodeExample,
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return usagef("say what to sweep: train or autoencode") },
	}
	cmd.AddCommand(
		sweepOf(c, trainCommand(c), sweepTrainExample),
		sweepOf(c, autoencodeCommand(c), sweepAutoencodeExample))
	return cmd
}

// sweepOf returns the command that sweeps another.
func sweepOf(c *console, alone *cobra.Command, example string) *cobra.Command {
	job := alone.Name()
	cmd := &cobra.Command{
		Use:     job + " DATA...",
		Short:   "Run " + job + " on each DATA, for every combination of the varied flags and each seed",
		Example: example,
		Args:    cobra.MinimumNArgs(1),
	}
	swept := orient.SweptSettings(job)
	s := c.settings(cmd, strings.Join(swept, " ")+" seed seeds threads out report checkpoint resume")
	for _, name := range swept {
		reword(cmd, name, alone.Flags().Lookup(name).Usage)
	}
	reword(cmd, "threads", "do at most N runs at a time (default one for each core)")
	reword(cmd, "out", "write a row for each run to FILE, as CSV")
	reword(cmd, "checkpoint", "keep finished runs in FILE, and do not repeat them (default --out with .runs added)")
	cmd.Flags().Lookup("resume").Hidden = true // a sweep always does
	texts := cmd.Flags().StringArray("vary", nil, "try each value of a flag, given as `FLAG=A,B,C`; repeat it for more")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var vary []orient.Vary
		for _, text := range *texts {
			v, err := orient.ParseVary(text)
			if err != nil {
				return err
			}
			vary = append(vary, v)
		}
		var data []orient.Data
		for _, arg := range args {
			data = append(data, orient.Source(arg))
		}
		e, err := orient.Sweep(cmd.Context(), job, data, *s, vary...)
		if e == nil || errors.Is(err, context.Canceled) {
			return err
		}
		for _, r := range e.Runs {
			if r.Error != nil {
				*r.Error = setting.AsFlags(*r.Error)
			} else {
				rewordWarnings(r.Result)
			}
		}
		return cmp.Or(c.show(e, nil), err)
	}
	return cmd
}
