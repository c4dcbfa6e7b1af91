package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/orient/orient/graph/cpu"
	"github.com/orient/orient/models/autoencoder"
)

func init() { commands = append(commands, gainsCommand) }

type gainsFlags struct {
	repeatFlags
	sweep  autoencoder.Sweep
	report string
}

func gainsCommand(c *console) *cobra.Command {
	var f gainsFlags
	cmd := &cobra.Command{
		Use:   "gains DATA",
		Short: "Train autoencoders over gains, learning rates and seeds, to see which gain mirrors best",
		Example: `  orient gains cubes:dim=4,levels=1 --arch 4-16-3-16-4 --report gains.html
  orient gains examples/iris.csv --beta 0.5,5 --lr 0.001,0.02 --seeds 5`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd.Context(), c, args[0]) },
	}
	f.register(cmd)
	registerEffort(cmd, &f.sweep.Effort)
	flags := cmd.Flags()
	flags.Float32SliceVar(&f.sweep.Gains, "beta", nil, "`GAINS` of the hidden layers (default 0.25,0.5,1,2,5)")
	flags.Float32SliceVar(&f.sweep.Rates, "lr", nil, "learning `RATES` (default 0.001,0.005,0.02)")
	flags.IntVar(&f.sweep.Seeds, "seeds", 3, "how many seeds to try, counting from --seed")
	flags.StringVar(&f.report, "report", "", "write a page of plots to `FILE.html`")
	return cmd
}

type gainsResult struct {
	Architecture string `json:"architecture"`
	// Claim compares the paper's two gains; nil unless both were tried.
	Claim  *autoencoder.Comparison `json:"claim"`
	Cells  []autoencoder.Cell      `json:"cells"`
	Trials autoencoder.Trials      `json:"trials"`
}

func (f *gainsFlags) run(ctx context.Context, c *console, source string) error {
	if f.sweep.Seeds < 1 || !(f.sweep.Effort > 0) {
		return usagef("--seeds and --effort must be positive")
	}
	if err := checkWritable(f.report); err != nil {
		return err
	}
	backend, err := f.device.backend(c)
	if err != nil {
		return err
	}
	if processor, ok := backend.(cpu.Backend); ok && processor.Threads >= 0 { // small runs gain more from a thread each
		f.sweep.Parallel, processor.Threads = cmp.Or(processor.Threads, runtime.GOMAXPROCS(0)), 1
		backend = processor
	}
	p, err := f.data.open(ctx, c, source)
	if err != nil {
		return err
	}
	f.sweep.Random, f.sweep.Adjust = f.mirror.random(0, f.settings.Seed), f.settings.apply
	start, err := f.sweep.Random.Model(p.Train)
	if err != nil {
		return err
	}
	f.sweep.OnTrial = func(t autoencoder.Trial, done, total int) {
		c.notef("%d of %d: gain %g, rate %g, seed %d", done, total, t.Gain, t.Rate, t.Seed)
	}
	trials, err := f.sweep.Run(ctx, backend, p)
	if err != nil {
		return err
	}
	r := gainsResult{start.Network.Architecture().String(), trials.Compare(0.5, 5), trials.Cells(), trials}
	if f.report != "" {
		if err := r.writeReport(f.report, p.Train.Source); err != nil {
			return err
		}
	}
	return c.print(r, r.table)
}

func (r gainsResult) table(w io.Writer) {
	writeCells(w, cellHeader, r.cells())
	fmt.Fprintf(w, "\n%s\n", strings.Join(r.findings(), "\n"))
}

var cellHeader = []string{"gain", "rate", "train error (range)", "test error", "saturated", "collisions", "certified"}

func (r gainsResult) cells() (rows [][]any) {
	for _, c := range r.Cells {
		row := []any{c.Gain, c.Rate, "diverged", "-", "-", "-", fmt.Sprintf("%d of %d", c.Invertible, c.Trials)}
		if c.Diverged < c.Trials {
			row[2], row[4], row[5] = describeSpread(c.TrainMSE), share(c.Saturation.Mean), c.Collisions.Mean
			if c.Diverged > 0 {
				row[2] = fmt.Sprintf("%s, %d diverged", row[2], c.Diverged)
			}
		}
		if c.TestMSE != nil {
			row[3] = c.TestMSE.Mean
		}
		rows = append(rows, row)
	}
	return rows
}

func describeSpread(s autoencoder.Spread) string {
	return fmt.Sprintf("%.4g (%.4g to %.4g)", s.Mean, s.Min, s.Max)
}

func (r gainsResult) findings() []string {
	if r.Claim == nil {
		return []string{"The paper's claim is tested when gains 0.5 and 5 both have a rate at which no run diverged."}
	}
	verdict := map[autoencoder.Verdict]string{
		autoencoder.Better:  "Gain 0.5 trains better than 5, as the paper claims: with each at its best rate, every seed's error is lower.",
		autoencoder.Worse:   "Gain 0.5 trains worse than 5, against the paper's claim: with each at its best rate, every seed's error is higher.",
		autoencoder.Unclear: "These seeds do not tell gain 0.5 from 5, so the paper's claim is not shown.",
	}[r.Claim.Verdict]
	lines := []string{verdict}
	for _, c := range []autoencoder.Cell{r.Claim.First, r.Claim.Second} {
		lines = append(lines, fmt.Sprintf("At its best rate, %g, gain %g has a train error of %s.", c.Rate, c.Gain, describeSpread(c.TrainMSE)))
	}
	return lines
}
