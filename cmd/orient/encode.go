package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/models/autoencoder"
)

func init() { commands = append(commands, encodeCommand) }

func encodeCommand(c *console) *cobra.Command {
	var data dataFlags
	var device deviceFlags
	cmd := &cobra.Command{
		Use:     "encode MODEL DATA",
		Short:   "Write each row's code as CSV",
		Example: "  orient encode mirror.safetensors examples/iris.csv > codes.csv",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			m, err := autoencoder.Load(args[0])
			if err != nil {
				return err
			}
			backend, err := device.backend(c)
			if err != nil {
				return err
			}
			d, err := data.openFor(cmd.Context(), c, m.Schema, args[1])
			if err != nil {
				return err
			}
			codes, err := m.Encode(cmd.Context(), backend, d)
			if err != nil {
				return err
			}
			return writeNumbers(cmd.Context(), c, m.CodeNames(), codes)
		},
	}
	data.register(cmd)
	device.register(cmd)
	return cmd
}

// writeNumbers writes a matrix with the names of its columns, as CSV or JSON. The numbers read back exactly.
func writeNumbers(ctx context.Context, c *console, names []string, x datasets.Matrix) error {
	if c.json {
		rows := make([][]float32, x.Rows)
		for i := range rows {
			rows[i] = x.Row(i)
		}
		return c.print(map[string]any{"columns": names, "rows": rows}, nil)
	}
	d := datasets.Dataset{X: x}
	for _, name := range names {
		d.Columns = append(d.Columns, datasets.Column{Name: name})
	}
	return d.WriteCSV(ctx, c.out)
}
