package main

import (
	"cmp"
	"context"
	"encoding/csv"

	"github.com/spf13/cobra"

	"github.com/orient/orient/datasets"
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
	rows    *datasets.Dataset
	classes []int32
}

func (f *predictFlags) predict(ctx context.Context, c *console, modelPath, source string) (p prediction, err error) {
	if p.model, err = loadClassifier(modelPath); err != nil {
		return p, err
	}
	backend, err := f.device.backend(c)
	if err != nil {
		return p, err
	}
	if p.rows, err = f.data.openFor(ctx, c, p.model.schema(), source); err != nil {
		return p, err
	}
	p.classes, err = p.model.predict(ctx, backend, p.rows)
	return p, err
}

func predictCommand(c *console) *cobra.Command {
	var f predictFlags
	cmd := &cobra.Command{
		Use:     "predict MODEL DATA",
		Short:   "Write each row's class as CSV",
		Example: "  orient predict iris.safetensors examples/iris.csv",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := f.predict(cmd.Context(), c, args[0], args[1])
			if err != nil {
				return err
			}
			return p.write(c)
		},
	}
	f.register(cmd)
	return cmd
}

func (p prediction) write(c *console) error {
	names := p.model.classes()
	if c.json {
		predictions := make([]string, len(p.classes))
		for i, class := range p.classes {
			predictions[i] = names[class]
		}
		return c.print(map[string]any{"predictions": predictions}, nil)
	}
	w := csv.NewWriter(c.out)
	_ = w.Write([]string{datasets.SafeCell(cmp.Or(p.model.schema().Label, "class"))}) // Error reports any failure
	for _, class := range p.classes {
		_ = w.Write([]string{datasets.SafeCell(names[class])})
	}
	w.Flush()
	return w.Error()
}
