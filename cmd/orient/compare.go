package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/models"
	"github.com/orient/orient/models/compare"
	"github.com/orient/orient/models/orientation"
	"github.com/orient/orient/models/train"
)

func init() { commands = append(commands, compareCommand) }

// architecturesFlag is an --arch that may be repeated.
type architecturesFlag []architectureFlag

func (a *architecturesFlag) Set(text string) error {
	*a = append(*a, architectureFlag{})
	return (*a)[len(*a)-1].Set(text)
}

func (*architecturesFlag) String() string { return "" }
func (*architecturesFlag) Type() string   { return "WIDTHS" }

type compareFlags struct {
	data          dataFlags
	device        deviceFlags
	settings      settingsFlags
	start         startFlags
	architectures architecturesFlag
	plan          compare.Plan
	construct     bool
	validation    float64
	report        string
}

func compareCommand(c *console) *cobra.Command {
	var f compareFlags
	cmd := &cobra.Command{
		Use:   "compare DATA",
		Short: "Rank architectures by PEW, beside nearest-centroid and RBF baselines",
		Long: `Rank architectures by PEW, beside nearest-centroid and RBF baselines.

Each --arch is trained on the same splits: the test rows if there are any, or else five folds.
Without --arch it ranks construct, the soft construction and a network from random weights.`,
		Example: `  orient compare examples/iris.csv --arch 4-8-3 --arch 4-16-16-3 --folds 5
  orient compare cubes:dim=3,levels=1 --arch 3-8-8-4 --arch 3-3-8-4 --seeds 3 --construct`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("folds") && f.plan.Folds < 2 {
				return usagef("--folds must be at least 2, not %d", f.plan.Folds)
			}
			return f.run(cmd.Context(), c, args[0])
		},
	}
	flags := cmd.Flags()
	flags.Var(&f.architectures, "arch", "an architecture to rank, such as 4-12-256-8; repeat it for each")
	flags.IntVar(&f.plan.Folds, "folds", 0, "cross-validate on `K` folds of the training rows (default 5 without test rows)")
	flags.IntVar(&f.plan.Seeds, "seeds", 1, "repeat with `N` seeds, counted up from --seed")
	flags.BoolVar(&f.construct, "construct", false, "rank the exact construction too")
	flags.Float64Var(&f.validation, "validation", 0, "`FRACTION` of each trial's rows held out to choose the best epoch")
	flags.StringVar(&f.report, "report", "", "write a page of plots to `FILE.html`")
	f.start.registerMethod(cmd)
	f.settings.register(cmd)
	f.settings.registerLoss(cmd)
	f.device.register(cmd)
	f.data.register(cmd)
	f.data.registerTest(cmd)
	cmd.MarkFlagsMutuallyExclusive("folds", "test")
	return cmd
}

func (f *compareFlags) run(ctx context.Context, c *console, source string) error {
	if err := checkWritable(f.report); err != nil {
		return err
	}
	backend, err := f.device.backend(c)
	if err != nil {
		return err
	}
	p, err := f.data.open(ctx, c, source)
	if err != nil {
		return err
	}
	entries, err := f.entries(ctx, backend, p)
	if err != nil {
		return err
	}
	plan := f.plan.For(p)
	plan.Seed, plan.OnTrial = f.settings.Seed, func(entry string, trial, trials int, accuracy float64) {
		c.notef("trial %d of %d: %s %s", trial, trials, entry, percent(accuracy))
	}
	r := compareResult{Folds: plan.Folds, Seeds: plan.Seeds}
	if r.Ranking, err = plan.Run(ctx, p, entries...); err != nil {
		return err
	}
	if r.Baselines, err = plan.Run(ctx, p, compare.NearestCentroid(f.start.threads), compare.RBF(f.start.threads)); err != nil {
		return err
	}
	if f.report != "" {
		if err := r.writeReport(f.report, p.Train.Source); err != nil {
			return err
		}
	}
	return c.print(r, r.table)
}

// entries returns what is ranked, having checked every --arch before any is trained.
func (f *compareFlags) entries(ctx context.Context, backend graph.Backend, p *datasets.Problem) (entries []compare.Entry, err error) {
	if err := models.CheckClasses(p.Train); err != nil {
		return nil, err
	}
	schema, err := datasets.Fit(p.Train, datasets.Raw)
	if err != nil {
		return nil, err
	}
	start := f.start
	for _, start.architecture = range f.architectures {
		if err := start.architecture.Fits(schema.Width(), len(schema.Classes)); err != nil {
			return nil, err
		}
		entries = append(entries, f.trained(start.method(p)+" "+start.architecture.String(), start, backend))
	}
	switch {
	case entries == nil && start.init != "":
		entries = append(entries, f.trained(start.init, start, backend))
	case entries == nil:
		soft, random := start, start
		soft.init, random.init, random.layers, f.construct = "soft", "random", 0, true
		entries = append(entries, f.trained("soft", soft, backend), f.trained("random", random, backend))
	}
	if !f.construct {
		return entries, nil
	}
	exact := orientation.Exact{Layers: start.layers, Threads: start.threads}
	if start.planes != "" {
		exact.Planes, err = orientation.ReadPlanes(ctx, start.planes, p.Train)
	}
	return append(entries, compare.Constructed(exact)), err
}

func (f *compareFlags) trained(name string, start startFlags, backend graph.Backend) compare.Entry {
	return compare.Trained(name, f.validation, func(ctx context.Context, p *datasets.Problem, seed uint64) (*models.Classifier, train.Options, error) {
		model, o, err := start.build(ctx, &console{quiet: true}, p, seed)
		f.settings.apply(&o.Settings)
		o.Backend = backend
		return model, o, err
	})
}
