package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/internal/atomicfile"
	"github.com/orient/orient/models/onnx"
)

func init() { commands = append(commands, exportCommand) }

type exportResult struct {
	Inputs  []string `json:"inputs"`
	Outputs []string `json:"outputs"`
}

func exportCommand(c *console) *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:     "export MODEL",
		Short:   "Write a classifier or an autoencoder as ONNX",
		Example: "  orient export iris.safetensors --out iris.onnx",
		Args:    cobra.ExactArgs(1),
		RunE:    func(_ *cobra.Command, args []string) error { return export(c, args[0], out) },
	}
	cmd.Flags().StringVar(&out, "out", "", "the `FILE.onnx` to write")
	_ = cmd.MarkFlagRequired("out") // fails only for a flag that does not exist
	return cmd
}

func export(c *console, path, out string) error {
	model, kind, err := loadModel(path)
	if err != nil {
		return err
	}
	r := exportResult{Outputs: []string{"scores"}}
	var schema *datasets.Schema
	var write func(io.Writer) error
	switch m := model.(type) {
	case denseModel:
		schema, write = m.Schema, func(w io.Writer) error { return onnx.WriteClassifier(w, m.Classifier) }
	case lookupModel:
		schema, write = m.Schema, func(w io.Writer) error { return onnx.WriteLookup(w, m.Model) }
	case mirrorModel:
		schema, write = m.Schema, func(w io.Writer) error { return onnx.WriteAutoencoder(w, m.Model) }
		r.Outputs = []string{"reconstruction", "codes"}
	default:
		return fmt.Errorf("%s holds a %s, which has no ONNX form; export a model from train, construct or autoencode", path, kind)
	}
	if err := atomicfile.Write(out, write); err != nil {
		return err
	}
	if r.Inputs = schema.Inputs(); len(r.Inputs) != len(schema.Columns) {
		c.notef("the model has text columns; give the ONNX model a 0 or 1 for each category, in the order of its features")
	}
	return c.print(r, func(w io.Writer) {
		fmt.Fprintf(w, "features\t%s\noutputs\t%s\n", nameList(r.Inputs), nameList(r.Outputs))
	})
}
