package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/internal/atomicfile"
	"github.com/orient/orient/models"
	"github.com/orient/orient/models/autoencoder"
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
		RunE: func(_ *cobra.Command, args []string) error {
			r, err := export(c, args[0], out)
			if err != nil {
				return err
			}
			return c.print(r, func(w io.Writer) {
				fmt.Fprintf(w, "features\t%s\noutputs\t%s\n", nameList(r.Inputs), nameList(r.Outputs))
			})
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "the `FILE.onnx` to write")
	_ = cmd.MarkFlagRequired("out") // fails only for a flag that does not exist
	return cmd
}

func export(c *console, path, out string) (r exportResult, err error) {
	f, err := models.ReadFile(path)
	if err != nil {
		return r, err
	}
	var schema *datasets.Schema
	var write func(io.Writer) error
	if f.Kind == autoencoder.Kind {
		m, err := autoencoder.DecodeModel(f)
		if err != nil {
			return r, err
		}
		schema, r.Outputs = m.Schema, []string{"reconstruction", "codes"}
		write = func(w io.Writer) error { return onnx.WriteAutoencoder(w, m) }
	} else {
		m, err := denseClassifier(c, f)
		if err != nil {
			return r, err
		}
		schema, r.Outputs = m.Schema, []string{"scores"}
		write = func(w io.Writer) error { return onnx.WriteClassifier(w, m) }
	}
	if r.Inputs = schema.Inputs(); len(r.Inputs) != len(schema.Columns) {
		c.notef("the model has text columns; give the ONNX model a 0 or 1 for each category, in the order of its features")
	}
	return r, atomicfile.Write(out, write)
}

func denseClassifier(_ *console, f *models.File) (*models.Classifier, error) {
	return models.DecodeClassifier(f)
}
