package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/orient/orient/models"
)

func init() { commands = append(commands, evalCommand) }

type evalResult struct {
	Rows      int      `json:"rows"`
	Accuracy  float64  `json:"accuracy"`
	Classes   []string `json:"classes"`
	Confusion [][]int  `json:"confusion"`
}

func evalCommand(c *console) *cobra.Command {
	var f predictFlags
	cmd := &cobra.Command{
		Use:     "eval MODEL DATA",
		Short:   "Measure a classifier on labelled rows",
		Example: "  orient eval iris.safetensors examples/iris.csv",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := f.predict(cmd.Context(), c, args[0], args[1])
			if err != nil {
				return err
			}
			labels, err := p.model.schema().Labels(p.rows)
			if err != nil {
				return err
			}
			r := evalResult{Rows: len(labels), Accuracy: models.Accuracy(labels, p.classes), Classes: p.model.classes()}
			if len(r.Classes) <= maxConfusion {
				r.Confusion = models.Confusion(labels, p.classes, len(r.Classes))
			}
			return c.print(r, func(w io.Writer) { fmt.Fprintf(w, "rows\t%d\naccuracy\t%s\n", r.Rows, percent(r.Accuracy)) })
		},
	}
	f.register(cmd)
	return cmd
}
