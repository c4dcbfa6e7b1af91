package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/orient/orient/internal/atomicfile"
	"github.com/orient/orient/models"
	"github.com/orient/orient/sofic"
	"github.com/orient/orient/sofic/cellular"
	"github.com/orient/orient/sofic/picture"
	"github.com/orient/orient/sofic/printed"
	"github.com/orient/orient/sofic/trained"
)

type soficAnalyzeFlags struct {
	options             sofic.Options
	alphabet            string
	asPrinted           bool
	dot, mosaic, report string
	cells               int
	seed                uint64
}

type soficAnalyzeResult struct {
	*sofic.Analysis
	AsPrinted *printed.Result `json:"as_printed,omitempty"`
}

func soficAnalyzeCommand(c *console) *cobra.Command {
	f := soficAnalyzeFlags{options: sofic.DefaultOptions(), cells: 48}
	cmd := &cobra.Command{
		Use:   "analyze NETWORK|MODEL",
		Short: "Describe each layer's shift, and decide which layers are conjugate",
		Example: "  orient sofic analyze examples/sofic/example-1.json --as-printed\n" +
			"  orient sofic analyze cubes.safetensors --alphabet -3,-1,1,3 --report cubes.html",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, c, args[0]) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.alphabet, "alphabet", "-1,1", "the values that a model's inputs take, in the data's units")
	flags.BoolVar(&f.asPrinted, "as-printed", false, "add the paper's own matrices and tests, which are not sound")
	flags.StringVar(&f.dot, "dot", "", "write each layer's graph to a Graphviz `FILE`")
	flags.StringVar(&f.mosaic, "mosaic", "", "write a sample solution to an SVG `FILE`")
	flags.StringVar(&f.report, "report", "", "write an HTML report to `FILE`")
	flags.Var(soficCount{&f.cells, 1, 10_000}, "cells", "the width of a sample mosaic")
	flags.Uint64Var(&f.seed, "seed", 1, "the seed of the sample mosaics")
	flags.Var(soficCount{&f.options.Lengths, 8, 1000}, "lengths", "count words and periodic points up to this length")
	flags.Var(soficCount{&f.options.Forbidden, 1, 1 << 20}, "forbidden", "most minimal forbidden words to list")
	flags.Var(soficCount{&f.options.CodeWidth, 1, 64}, "max-code-width", "most cells that a searched-for conjugacy may read")
	registerSoficBudget(cmd, &f.options.Budget)
	return cmd
}

func (f *soficAnalyzeFlags) run(cmd *cobra.Command, c *console, path string) error {
	ctx := cmd.Context()
	if err := checkWritable(f.dot, f.mosaic, f.report); err != nil {
		return err
	}
	system, notes, err := f.open(cmd, c, path)
	if err != nil {
		return err
	}
	var r soficAnalyzeResult
	if r.Analysis, err = sofic.Analyze(ctx, system, f.options); err != nil {
		return err
	}
	for _, note := range notes {
		c.notef("%s", note)
	}
	if network, ok := system.(*cellular.Network); ok && f.asPrinted {
		if r.AsPrinted, err = printed.Run(ctx, network, r.Analysis, f.options.Budget); err != nil {
			return err
		}
	}
	if err := c.print(r, r.table); err != nil {
		return err
	}
	return f.draw(ctx, system, picture.Report{Title: "Sofic analysis of " + filepath.Base(path), Notes: notes, Analysis: r.Analysis, AsPrinted: r.AsPrinted})
}

// open reads a network or a model, with what its user should know.
func (f *soficAnalyzeFlags) open(cmd *cobra.Command, c *console, path string) (sofic.System, []string, error) {
	if path == "-" || !models.IsFile(path) {
		network, err := readSoficNetwork(c, path)
		if err == nil && cmd.Flags().Changed("alphabet") {
			err = usagef("--alphabet is for a model, and the cells of a network are always -1 or 1; leave it out")
		}
		return network, nil, err
	}
	if f.asPrinted {
		return nil, nil, usagef("--as-printed is for a cellular network, and %s is a model; leave it out", path)
	}
	alphabet := strings.Split(f.alphabet, ",")
	for i, symbol := range alphabet {
		alphabet[i] = strings.TrimPrefix(strings.TrimSpace(symbol), "+")
	}
	if err := trained.CheckAlphabet(alphabet); err != nil {
		return nil, nil, usagef("--alphabet: %v", err)
	}
	file, err := models.ReadFile(path)
	if err != nil {
		return nil, nil, err
	}
	if file.Kind != models.ClassifierKind {
		return nil, nil, fmt.Errorf("%s is of kind %q, not a dense classifier; give a model from 'train --activation hardtanh'", path, file.Kind)
	}
	classifier, err := models.DecodeClassifier(file)
	if err != nil {
		return nil, nil, err
	}
	sliding, err := trained.Slide(cmd.Context(), classifier, alphabet, f.options.Budget)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	return sliding, []string{fmt.Sprintf("The figures are exact for streams over %s. If these levels quantise real data, they are an estimate for that data.",
		strings.Join(alphabet, ", "))}, nil
}

// draw writes the pictures that were asked for.
func (f *soficAnalyzeFlags) draw(ctx context.Context, system sofic.System, page picture.Report) error {
	if f.dot != "" {
		if err := atomicfile.Write(f.dot, func(w io.Writer) error { return picture.DOT(w, page.Analysis) }); err != nil {
			return err
		}
	}
	if f.report != "" {
		for i := range uint64(2) {
			rows, err := sofic.Mosaic(ctx, system, f.cells, f.seed+i, f.options.Budget)
			if errors.Is(err, sofic.ErrBudget) {
				page.Notes = append(page.Notes, "There are no sample mosaics: "+err.Error()+".")
			} else if err != nil {
				return err
			}
			if rows == nil {
				break
			}
			page.Mosaics = append(page.Mosaics, rows)
		}
		if err := page.Save(f.report); err != nil {
			return err
		}
	}
	if f.mosaic == "" {
		return nil
	}
	rows, err := sofic.Mosaic(ctx, system, f.cells, f.seed, f.options.Budget)
	if err != nil {
		return fmt.Errorf("--mosaic: %w", err)
	}
	return atomicfile.Write(f.mosaic, func(w io.Writer) error { return picture.Mosaic(w, rows) })
}
