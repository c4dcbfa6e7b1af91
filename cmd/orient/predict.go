package main

import (
	"cmp"
	"context"
	"encoding/csv"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/models/orientation"
)

func init() { commands = append(commands, predictCommand) }

// predictFlags are those of the commands that apply a classifier to data.
type predictFlags struct {
	data   dataFlags
	device deviceFlags
}

func (f *predictFlags) register(cmd *cobra.Command) {
	f.data.register(cmd)
	f.device.register(cmd)
}

// prediction is a model's classes for some rows.
type prediction struct {
	model   storedClassifier
	backend graph.Backend
	rows    *datasets.Dataset

	classes      []int32
	unowned      *int                      // rows; nil unless the model has codes
	explanations []orientation.Explanation // nil unless asked for
}

// open reads the model and the rows.
func (f *predictFlags) open(ctx context.Context, c *console, modelPath, source string) (p prediction, err error) {
	if p.model, err = loadClassifier(modelPath); err != nil {
		return p, err
	}
	if _, ok := p.model.(lookupModel); ok && f.device.device == "auto" {
		f.device.device = "cpu" // a look-up has no use for a GPU
	}
	if p.backend, err = f.device.backend(c); err != nil {
		return p, err
	}
	p.rows, err = f.data.openFor(ctx, c, p.model.schema(), source)
	return p, err
}

func (p *prediction) classify(ctx context.Context, c *console) (err error) {
	lookup, ok := p.model.(lookupModel)
	if !ok {
		p.classes, err = p.model.predict(ctx, p.backend, p.rows)
		return err
	}
	matches, err := lookup.on(p.backend).Match(ctx, p.rows)
	if p.classes, p.unowned = orientation.Classes(matches), new(unowned(matches)); err == nil && *p.unowned > 0 {
		c.notef("%d of %d rows are on unowned codes and get the nearest cluster's class; predict --explain marks them", *p.unowned, len(matches))
	}
	return err
}

func (p *prediction) explain(ctx context.Context, modelPath string) (err error) {
	model, ok := p.model.(interface {
		explain(context.Context, graph.Backend, *datasets.Dataset) ([]orientation.Explanation, error)
	})
	if !ok {
		return fmt.Errorf("%s has no planes to explain its classes by; drop --explain, or give a model from train or construct", modelPath)
	}
	p.explanations, err = model.explain(ctx, p.backend, p.rows)
	for _, e := range p.explanations {
		p.classes = append(p.classes, e.Class)
	}
	return err
}

func predictCommand(c *console) *cobra.Command {
	var f predictFlags
	var explain bool
	cmd := &cobra.Command{
		Use:     "predict MODEL DATA",
		Short:   "Write each row's class as CSV",
		Example: "  orient predict iris.safetensors examples/iris.csv\n  orient predict iris.safetensors examples/iris.csv --explain",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := f.open(cmd.Context(), c, args[0], args[1])
			if err == nil && explain {
				err = p.explain(cmd.Context(), args[0])
			} else if err == nil {
				err = p.classify(cmd.Context(), c)
			}
			if err != nil {
				return err
			}
			return p.write(c)
		},
	}
	f.register(cmd)
	cmd.Flags().BoolVar(&explain, "explain", false, "add each row's code, cluster, confidence and nearest plane")
	return cmd
}

// explanation numbers clusters and planes from 1, as inspect does.
type explanation struct {
	Code       string  `json:"code"`
	Cluster    int     `json:"cluster"`
	Owned      bool    `json:"owned"`
	Confidence float64 `json:"confidence"`
	Plane      int     `json:"nearest_plane"`
	Distance   float64 `json:"distance"`
}

var explanationHeader = []string{"code", "cluster", "owned", "confidence", "nearest_plane", "distance"}

func newExplanation(e orientation.Explanation) explanation {
	return explanation{e.Code, int(e.Cluster) + 1, e.Owned, e.Confidence, e.Plane + 1, e.Distance}
}

func (e explanation) cells() []string {
	return []string{
		e.Code, strconv.Itoa(e.Cluster), strconv.FormatBool(e.Owned),
		strconv.FormatFloat(e.Confidence, 'f', 4, 64), strconv.Itoa(e.Plane), strconv.FormatFloat(e.Distance, 'g', 5, 64),
	}
}

func (p prediction) write(c *console) error {
	names := p.model.classes()
	if c.json {
		r := struct {
			Predictions  []string      `json:"predictions"`
			Unowned      *int          `json:"unowned,omitempty"`
			Explanations []explanation `json:"explanations,omitempty"`
		}{Predictions: make([]string, len(p.classes)), Unowned: p.unowned}
		for i, class := range p.classes {
			r.Predictions[i] = names[class]
		}
		for _, e := range p.explanations {
			r.Explanations = append(r.Explanations, newExplanation(e))
		}
		return c.print(r, nil)
	}
	w, record := csv.NewWriter(c.out), []string{datasets.SafeCell(cmp.Or(p.model.schema().Label, "class"))}
	if p.explanations != nil {
		record = append(record, explanationHeader...)
	}
	_ = w.Write(record) // Error reports any failure
	for row, class := range p.classes {
		if record = append(record[:0], datasets.SafeCell(names[class])); p.explanations != nil {
			record = append(record, newExplanation(p.explanations[row]).cells()...)
		}
		_ = w.Write(record)
	}
	w.Flush()
	return w.Error()
}
