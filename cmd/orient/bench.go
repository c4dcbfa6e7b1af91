package main

import (
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/orient/orient/graph"
	"github.com/orient/orient/models"
	"github.com/orient/orient/models/train"
)

func init() { commands = append(commands, benchCommand) }

type benchResult struct {
	Architecture     string  `json:"architecture"`
	Batch            int     `json:"batch"`
	Device           string  `json:"device"`
	SamplesPerSecond float64 `json:"samples_per_second"`
}

func benchCommand(c *console) *cobra.Command {
	var device deviceFlags
	var b train.Benchmark
	architecture := architectureFlag{models.Architecture{4, 12, 256, 8}}
	cmd := &cobra.Command{
		Use:     "bench",
		Short:   "Time training epochs on random rows",
		Example: "  orient bench --arch 4-12-256-8 --batch 256 --device cpu",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			backend, err := device.backend(c)
			if err != nil {
				return err
			}
			b.Architecture = architecture.Architecture
			r := benchResult{Architecture: b.Architecture.String(), Batch: b.Batch}
			if r.SamplesPerSecond, r.Device, err = b.Run(cmd.Context(), backend); err != nil {
				return err
			}
			return c.print(r, func(w io.Writer) {
				fmt.Fprintf(w, "architecture\t%s\nbatch\t%d\ndevice\t%s\nsamples a second\t%.0f\n", r.Architecture, r.Batch, r.Device, r.SamplesPerSecond)
			})
		},
	}
	flags := cmd.Flags()
	flags.Var(&architecture, "arch", "every width from input to output")
	flags.IntVar(&b.Batch, "batch", 256, "rows in a step")
	flags.IntVar(&b.Rows, "rows", 25600, "rows in an epoch, if that is at least a batch")
	flags.TextVar(&b.Loss, "loss", graph.SquaredError, "mse or cross-entropy")
	flags.DurationVar(&b.Duration, "time", 2*time.Second, "how long to measure, after a warm-up")
	flags.Uint64Var(&b.Seed, "seed", 1, "seed of the rows and weights")
	device.register(cmd)
	return cmd
}
