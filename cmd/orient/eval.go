package main

import (
	"fmt"
	"io"
	"math"
	"time"

	"github.com/spf13/cobra"

	"github.com/orient/orient/models"
)

func init() { commands = append(commands, evalCommand) }

type evalResult struct {
	Rows      int           `json:"rows"`
	Accuracy  float64       `json:"accuracy"`
	Unowned   *int          `json:"unowned,omitempty"`
	Unknown   int           `json:"unknown_labels"`
	Classes   []string      `json:"classes"`
	PerClass  []classResult `json:"per_class"`
	Confusion [][]int       `json:"confusion"`
	Rate      float64       `json:"rows_per_second,omitempty"`
}

type classResult struct {
	Class     string   `json:"class"`
	Rows      int      `json:"rows"`
	Precision *float64 `json:"precision"`
	Recall    *float64 `json:"recall"`
}

func evalCommand(c *console) *cobra.Command {
	var f predictFlags
	var timed bool
	cmd := &cobra.Command{
		Use:     "eval MODEL DATA",
		Short:   "Measure a classifier on labelled rows: accuracy, precision, recall and confusion",
		Example: "  orient eval iris.safetensors examples/iris.csv",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := f.open(cmd.Context(), c, args[0], args[1])
			if err != nil {
				return err
			}
			if _, ok := p.model.(hierarchyModel); ok {
				return fmt.Errorf("%s is a hierarchy, whose groups are not classes; hierarchy --test gives its purity", args[0])
			}
			all := p.rows.X.Rows
			if p.rows = p.rows.Labelled(); p.rows.X.Rows == 0 {
				return fmt.Errorf("%s has no labelled rows; fill in its class column, or use predict", p.rows.Source)
			} else if p.rows.X.Rows < all {
				c.notef("%s: left out %d rows that have no label", p.rows.Source, all-p.rows.X.Rows)
			}
			labels, err := p.model.schema().Labels(p.rows)
			began := time.Now()
			if err == nil {
				err = p.classify(cmd.Context(), c)
			}
			if err != nil {
				return err
			}
			seconds := max(time.Since(began).Seconds(), 1e-9)
			r := p.evaluate(labels)
			if timed {
				r.Rate = float64(r.Rows) / seconds
			}
			return c.print(r, r.table)
		},
	}
	f.register(cmd)
	cmd.Flags().BoolVar(&timed, "time", false, "also give the rows classified a second, not counting reading them")
	return cmd
}

func (p prediction) evaluate(labels []int32) evalResult {
	r := evalResult{Rows: len(labels), Accuracy: models.Accuracy(labels, p.classes), Unowned: p.unowned, Unknown: len(labels), Classes: p.model.classes()}
	defined := func(x float64) *float64 {
		if math.IsNaN(x) {
			return nil
		}
		return &x
	}
	for class, s := range models.ClassScores(labels, p.classes, len(r.Classes)) {
		r.PerClass = append(r.PerClass, classResult{r.Classes[class], s.Rows, defined(s.Precision()), defined(s.Recall())})
		r.Unknown -= s.Rows
	}
	if len(r.Classes) <= maxConfusion {
		r.Confusion = models.Confusion(labels, p.classes, len(r.Classes))
	}
	return r
}

func (r evalResult) table(w io.Writer) {
	const mostRows, mostColumns = 100, 30
	fmt.Fprintf(w, "rows\t%d\naccuracy\t%s\n", r.Rows, percent(r.Accuracy))
	if r.Unowned != nil {
		fmt.Fprintf(w, "on unowned codes\t%d\n", *r.Unowned)
	}
	if r.Rate > 0 {
		fmt.Fprintf(w, "rows a second\t%.0f\n", r.Rate)
	}
	if r.Unknown > 0 {
		fmt.Fprintf(w, "of classes the model lacks\t%d, counted as wrong\n", r.Unknown)
	}
	cell := func(fraction *float64) string {
		if fraction == nil {
			return "-"
		}
		return percent(*fraction)
	}
	fmt.Fprintln(w, "\nclass\trows\tprecision\trecall")
	for _, class := range r.PerClass[:min(mostRows, len(r.PerClass))] {
		fmt.Fprintf(w, "%s\t%d\t%s\t%s\n", printableName(class.Class), class.Rows, cell(class.Precision), cell(class.Recall))
	}
	if len(r.Classes) > mostColumns {
		fmt.Fprintf(w, "\n--json gives all %d classes and, for up to %d, the confusion matrix\n", len(r.Classes), maxConfusion)
		return
	}
	fmt.Fprint(w, "\ntrue \\ predicted")
	for _, class := range r.Classes {
		fmt.Fprintf(w, "\t%s", printableName(class))
	}
	for i, counts := range r.Confusion {
		fmt.Fprintf(w, "\n%s", printableName(r.Classes[i]))
		for _, n := range counts {
			fmt.Fprintf(w, "\t%d", n)
		}
	}
	fmt.Fprintln(w)
}
