package main

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/orient/orient/models/train"
	"github.com/orient/orient/models/train/mpi"
)

// rankFlags say whether this process is one of several.
type rankFlags struct {
	distributed bool
	group       train.Ranks // nil for a single process
	inStep      bool        // the ranks have begun training, and so will all stop together
}

// registerRanks adds --distributed, under which the command runs as one rank of an MPI job.
func (f *trainingFlags) registerRanks(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.ranks.distributed, "distributed", false, "share each batch among the ranks that mpirun or srun started")
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !f.ranks.distributed {
			return run(cmd, args)
		}
		world, err := mpi.Join()
		if err != nil {
			return err
		}
		f.ranks.group, f.device.localRank = world, world.LocalRank()
		if world.Rank() > 0 { // rank 0 reports and saves
			c := cmd.Context().Value(consoleKey{}).(*console)
			c.out, c.quiet = io.Discard, true
			f.out, f.report, f.metrics = "", "", ""
		}
		err = run(cmd, args)
		if err == nil || f.ranks.inStep && errors.Is(err, context.Canceled) {
			err = errors.Join(err, world.Close())
		}
		return err
	}
}
