package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/orient/orient/models/autoencoder"
)

func init() { commands = append(commands, hierarchyCommand) }

// repeatFlags are those of the commands that train many autoencoders alike.
type repeatFlags struct {
	data   dataFlags
	device deviceFlags
	mirror mirrorFlags
	// settings has only some of its flags, as there is no one run to validate or to resume.
	settings settingsFlags
}

func (f *repeatFlags) register(cmd *cobra.Command, settings ...string) {
	f.data.LabelsOptional = true
	f.data.register(cmd)
	f.data.registerTest(cmd)
	f.device.register(cmd)
	f.mirror.register(cmd)
	var all cobra.Command
	f.settings.register(&all)
	for _, name := range append(settings, "optimizer", "momentum", "weight-decay", "batch", "epochs", "seed") {
		cmd.Flags().AddFlag(all.Flags().Lookup(name))
	}
}

type hierarchyFlags struct {
	repeatFlags
	depth    int
	branches []int
	beta     float32
	out      string
}

func hierarchyCommand(c *console) *cobra.Command {
	var f hierarchyFlags
	cmd := &cobra.Command{
		Use:   "hierarchy DATA",
		Short: "Find groups within groups, without labels, by mirroring and clustering the codes",
		Example: `  orient hierarchy examples/iris.csv --depth 2 --branches 2 --out tree.safetensors
  orient hierarchy sparse:clusters=15,dim=40,samples=30,radius=1 --branches 3,5`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !cmd.Flags().Changed("depth") && len(f.branches) > 1 {
				f.depth = len(f.branches)
			}
			return f.run(cmd.Context(), c, args[0])
		},
	}
	f.register(cmd, "lr")
	flags := cmd.Flags()
	flags.IntVar(&f.depth, "depth", 2, "levels of the tree, unless --branches lists them")
	flags.IntSliceVar(&f.branches, "branches", []int{4}, "`COUNTS` of branches: one for all levels, or one for each, as in 3,5")
	flags.Float32Var(&f.beta, "beta", autoencoder.DefaultGain, "gain of the hidden layers")
	flags.StringVar(&f.out, "out", "", "save the tree to `FILE`, for predict")
	return cmd
}

// levels returns the branches at each level.
func (f *hierarchyFlags) levels() ([]int, error) {
	switch {
	case f.depth < 1 || f.depth > autoencoder.MaxDepth:
		return nil, usagef("--depth must be from 1 to %d, not %d", autoencoder.MaxDepth, f.depth)
	case len(f.branches) == 0 || slices.Min(f.branches) < 2:
		return nil, usagef("--branches must be at least 2 at every level")
	case len(f.branches) == 1:
		return slices.Repeat(f.branches, f.depth), nil
	case len(f.branches) != f.depth:
		return nil, usagef("--branches lists %d levels and --depth is %d; give one count, or one for each level", len(f.branches), f.depth)
	}
	return f.branches, nil
}

func (f *hierarchyFlags) run(ctx context.Context, c *console, source string) error {
	levels, err := f.levels()
	if err != nil {
		return err
	}
	if err := checkWritable(f.out); err != nil {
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
	random := f.mirror.random(f.beta, f.settings.Seed)
	h, err := autoencoder.Grow(ctx, backend, p.Train, autoencoder.Growth{
		Branches: levels, Random: random, Adjust: f.settings.apply,
		OnSplit: func(path autoencoder.Path, rows int) { c.notef("mirroring the %d rows of %v", rows, path) },
	})
	if err == nil && f.out != "" {
		err = h.Save(f.out)
	}
	if err != nil {
		return err
	}
	r, err := measureHierarchy(ctx, backend, h, p, random)
	if err != nil {
		return err
	}
	return c.print(r, r.table)
}
