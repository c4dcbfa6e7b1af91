package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/internal/atomicfile"
	"github.com/orient/orient/models/orientation"
)

func init() { commands = append(commands, constructCommand) }

type constructFlags struct {
	orientation.Exact
	data                                 dataFlags
	activation                           activationFlag
	regions                              int
	planes, from, out, planesOut, report string
}

func constructCommand(c *console) *cobra.Command {
	var f constructFlags
	cmd := &cobra.Command{
		Use:   "construct DATA",
		Short: "Write down an exact classifier from planes, with no training",
		Example: `  orient construct examples/iris.csv --out iris.safetensors
  orient construct cubes --layers 4
  orient construct sparse:clusters=1000,dim=64 --method midpoint`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return f.run(cmd.Context(), c, args[0])
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&f.Layers, "layers", 0, "3, or 4 to collect whole regions with a second set of planes (default 3)")
	flags.StringVar(&f.planes, "planes", "", "take the planes from a table in `FILE`: a weight for each input, then the offset")
	flags.BoolVar(&f.Complete, "complete", false, "add planes where the given ones leave classes together")
	flags.TextVar(&f.Method, "method", orientation.Auto, "the `WAY` to find planes: auto, margin, gaps, anneal, midpoint or random")
	flags.IntVar(&f.MaxPlanes, "max-planes", orientation.DefaultMaxPlanes, "stop the search at `N` planes")
	flags.BoolVar(&f.Prune, "prune", false, "drop found planes that no training row needs: a smaller model, less accurate on unseen rows")
	flags.StringVar(&f.from, "from", "", "add the rows, and any new classes, to a constructed `MODEL`, keeping its planes")
	flags.Float32Var(&f.Gain, "beta", 0, "gain of the planes in the dense network (default from the margin)")
	flags.Var(&f.activation, "activation", "of the dense network: tanh or hardtanh (default tanh)")
	flags.Lookup("activation").DefValue = ""
	flags.IntVar(&f.regions, "regions", 0, "the `K` of the paper's level-2 estimate of the planes (default the fewest of 2^inputs clusters each)")
	flags.Uint64Var(&f.Seed, "seed", 1, "seed of the search for planes")
	flags.IntVar(&f.Threads, "threads", 0, "most CPU threads to use (default all)")
	flags.StringVar(&f.out, "out", "", "save the model to `FILE`")
	flags.StringVar(&f.planesOut, "planes-out", "", "write the planes, in the data's units, to `FILE` as CSV")
	flags.StringVar(&f.report, "report", "", "write a page of plots to `FILE.html`")
	f.data.register(cmd)
	f.data.registerTest(cmd)
	cmd.MarkFlagsMutuallyExclusive("from", "planes", "prune")
	return cmd
}

func (f *constructFlags) run(ctx context.Context, c *console, source string) error {
	if err := checkWritable(f.out, f.planesOut, f.report); err != nil {
		return err
	}
	p, built, err := f.construct(ctx, c, source)
	if err != nil {
		return err
	}
	noteConstruction(c, built, p.Train)
	if f.out != "" {
		if err := built.Save(f.out); err != nil {
			return err
		}
	}
	if f.planesOut != "" {
		planes := built.Planes().InUnits(built.Schema)
		if err := atomicfile.Write(f.planesOut, func(w io.Writer) error { return planes.WriteCSV(ctx, w, built.Schema.Inputs()) }); err != nil {
			return err
		}
	}
	r, err := f.measure(ctx, built, p)
	if err == nil && f.report != "" {
		err = writeConstructReport(ctx, f.report, built, p, r)
	}
	if err != nil {
		return err
	}
	return c.print(r, r.table)
}

func (f *constructFlags) construct(ctx context.Context, c *console, source string) (p *datasets.Problem, built *orientation.Construction, err error) {
	f.Activation = f.activation.Activation
	if f.from == "" {
		if p, err = f.data.open(ctx, c, source); err == nil && f.planes != "" {
			f.Planes, err = orientation.ReadPlanes(ctx, f.planes, p.Train)
		}
		if err == nil {
			built, err = f.Construct(ctx, p)
		}
		return p, built, err
	}
	old, err := orientation.Load(f.from)
	if err != nil {
		return nil, nil, err
	}
	if p, err = f.data.openLike(ctx, c, old.Schema, source); err != nil {
		return nil, nil, err
	}
	if built, err = f.Extend(ctx, old, p.Train); err == nil {
		c.notef("kept the %d planes of %s and added %d", old.Planes().Len(), f.from, built.Planes().Len()-old.Planes().Len())
	}
	return p, built, err
}

// noteConstruction says why a construction is not certified.
func noteConstruction(c *console, built *orientation.Construction, d *datasets.Dataset) {
	const shown = 10
	for _, rows := range built.Conflicts[:min(shown, len(built.Conflicts))] {
		var classes []string
		for _, row := range rows {
			classes = append(classes, d.Classes[d.Labels[row]])
		}
		slices.Sort(classes)
		c.notef("%s: lines %s are equal but differ in class (%s); all get the commonest", d.Source, lineList(d, rows), nameList(slices.Compact(classes)))
	}
	if more := len(built.Conflicts) - shown; more > 0 {
		c.notef("%s: %d more groups of equal rows differ in class; construct --json lists them all", d.Source, more)
	}
	parted := slices.Sorted(slices.Values(slices.Concat(built.Conflicts...)))
	others := slices.DeleteFunc(slices.Clone(built.Wrong), func(row int32) bool {
		_, found := slices.BinarySearch(parted, row)
		return found
	})
	if built.Capped {
		c.notef("the search hit its cap, at %d planes, with %d rows still misclassified; raise --max-planes, or use train if the classes overlap",
			built.Planes().Len(), len(built.Wrong))
	} else if len(others) > 0 {
		c.notef("%s: the planes leave %d rows (lines %s) on the code of another class; construct --complete adds planes that part them",
			d.Source, len(others), lineList(d, others))
	}
}

func lineList(d *datasets.Dataset, rows []int32) string {
	const shown = 10
	var lines []string
	for _, row := range rows[:min(shown, len(rows))] {
		lines = append(lines, strconv.Itoa(d.Line(int(row))))
	}
	if len(rows) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(lines, ", "), len(rows)-shown)
	}
	return strings.Join(lines, ", ")
}
