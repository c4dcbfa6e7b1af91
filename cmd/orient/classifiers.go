package main

import (
	"github.com/spf13/cobra"

	"github.com/orient/orient"
	"github.com/orient/orient/internal/setting"
)

const initHelp = "the starting WEIGHTS: exact, soft or random " +
	"(default random with --arch, relu or sigmoid, else exact if the planes are known, else soft)"

const importanceHelp = "add to the report how much worse the model does with each column shuffled"

func trainCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "train DATA",
		Short: "Train a classifier, from constructed, random or saved weights",
		Example: `  orient train cubes:dim=4,levels=2 --init exact --epochs 0
  orient train cubes:dim=4,levels=2 --arch 4-12-256-8 --out cubes.safetensors
  orient train examples/iris.csv --validation 0.2 --report iris.html`,
		Args: cobra.ExactArgs(1),
	}
	s := c.settings(cmd, setting.Of["train"])
	reword(cmd, "init", initHelp)
	reword(cmd, "importance", importanceHelp)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		r, err := orient.Train(cmd.Context(), orient.Source(args[0]), *s)
		if err != nil || r.Rank > 0 {
			return err
		}
		return c.show(r, nil)
	}
	return cmd
}

func constructCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "construct DATA",
		Short: "Write down an exact classifier from planes, with no training",
		Example: `  orient construct examples/iris.csv --out iris.safetensors
  orient construct cubes --layers 4
  orient construct sparse:clusters=1000,dim=64 --method midpoint`,
		Args: cobra.ExactArgs(1),
	}
	s := c.settings(cmd, setting.Of["construct"])
	reword(cmd, "importance", importanceHelp)
	reword(cmd, "from", "add the rows, and any new classes, to a constructed MODEL, keeping its planes")
	reword(cmd, "layers", "3, or 4 to collect whole regions with a second set of planes (default 3)")
	reword(cmd, "activation", "the FUNCTION of the dense network: tanh or hardtanh (default tanh)")
	reword(cmd, "beta", "GAIN of the planes in the dense network (default from the margin)")
	reword(cmd, "seed", "the SEED of the search for planes (default 1)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return c.show(orient.Construct(cmd.Context(), orient.Source(args[0]), *s))
	}
	return cmd
}

func compareCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare DATA",
		Short: "Rank architectures by PEW, beside nearest-centroid and RBF baselines",
		Long: `Rank architectures by PEW, beside nearest-centroid and RBF baselines.

Each --arch is trained on the same splits: the test rows if there are any, or else five folds.
Without --arch it ranks construct, the soft construction and a network from random weights.`,
		Example: `  orient compare examples/iris.csv --arch 4-8-3 --arch 4-16-16-3 --folds 5
  orient compare cubes:dim=3,levels=1 --arch 3-8-8-4 --arch 3-3-8-4 --seeds 3 --construct`,
		Args: cobra.ExactArgs(1),
	}
	s := c.settings(cmd, "test folds seeds construct loss class-weight lr validation patience report"+
		setting.Reading+setting.Start+setting.Optimizer+setting.Device)
	reword(cmd, "init", initHelp)
	architectures := cmd.Flags().StringArray("arch", nil, "`WIDTHS` to rank, such as 4-12-256-8; repeat it for each")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return c.show(orient.Compare(cmd.Context(), orient.Source(args[0]), *s, *architectures...))
	}
	return cmd
}
