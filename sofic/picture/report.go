package picture

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/orient/orient/internal/report"
	"github.com/orient/orient/sofic"
	"github.com/orient/orient/sofic/printed"
)

// Report is a self-contained HTML page about an analysis.
type Report struct {
	Title     string
	Notes     []string
	Analysis  *sofic.Analysis
	Mosaics   [][]sofic.Word  // samples from [sofic.Mosaic]
	AsPrinted *printed.Result // or nil
}

// Sample adds two mosaics of the system that was analysed, or a note if they pass the budget.
func (r *Report) Sample(ctx context.Context, system sofic.System, cells int, seed uint64, budget sofic.Budget) error {
	for i := range uint64(2) {
		rows, err := sofic.Mosaic(ctx, system, cells, seed+i, budget)
		if errors.Is(err, sofic.ErrBudget) {
			r.Notes = append(r.Notes, "There are no sample mosaics: "+err.Error()+".")
			return nil
		}
		if err != nil || rows == nil {
			return err
		}
		r.Mosaics = append(r.Mosaics, rows)
	}
	return nil
}

// Save writes the page to a file, atomically.
func (r Report) Save(path string) error {
	page := report.New(r.Title)
	for _, note := range r.Notes {
		page.Text(note)
	}
	var labels []string
	var entropies []float64
	for _, layer := range r.Analysis.Layers {
		if layer.Entropy != nil {
			labels = append(labels, fmt.Sprint("layer ", layer.Layer))
			entropies = append(entropies, *layer.Entropy)
		}
	}
	if len(entropies) > 0 {
		page.Bars("Entropy by layer", "natural logarithms", labels, report.Series{Y: entropies})
	} else {
		page.Text("The solution space is empty, so no layer has an entropy.")
	}
	if len(r.Analysis.Pairs) > 0 {
		page.Heading("Conjugacy")
		var rows [][]any
		for _, p := range r.Analysis.Pairs {
			rows = append(rows, []any{fmt.Sprintf("%d and %d", p.I, p.J), string(p.Verdict), p.Reason})
		}
		page.Table([]string{"layers", "verdict", "reason"}, rows)
	}
	if len(r.Mosaics) > 0 {
		page.Heading("Sample mosaics")
	}
	for i, rows := range r.Mosaics {
		symbols, cells := number(r.named(rows))
		page.Mosaic(fmt.Sprintf("Sample %d, with layer 1 at the top", i+1), symbols, cells)
	}
	for _, layer := range r.Analysis.Layers {
		addLayer(page, layer)
	}
	if r.AsPrinted != nil {
		addPrinted(page, r.AsPrinted)
	}
	return page.Save(path)
}

// named gives each symbol its short name, with its layer if several layers have such names.
func (r Report) named(rows []sofic.Word) []sofic.Word {
	named := make([]sofic.Word, len(rows))
	for k, row := range rows {
		alphabet := r.Analysis.Layers[k].Graph.Alphabet
		if r.Analysis.Layers[k].Unknown {
			alphabet = slices.Compact(slices.Sorted(slices.Values(row)))
		}
		names := Names(alphabet)
		for _, symbol := range row {
			name := names[slices.Index(alphabet, symbol)]
			if name != printable(symbol) {
				name += fmt.Sprintf(" of layer %d", k+1)
			}
			named[k] = append(named[k], name)
		}
	}
	return named
}

// A graph with more states than this is drawn as its adjacency matrix.
const mostStates = 40

func addLayer(page *report.Page, layer sofic.Layer) {
	page.Heading(fmt.Sprint("Layer ", layer.Layer))
	var rows [][]any
	for _, fact := range Describe(layer) {
		rows = append(rows, []any{fact.Name, fact.Value})
	}
	page.Table([]string{"figure", "value"}, rows)
	g, names := layer.Graph, Names(layer.Graph.Alphabet)
	switch {
	case g.States == 0:
	case g.States <= mostStates:
		if i := slices.Index(names, "-"); i >= 0 {
			names[i] = "−" // a hyphen is lost against its arrow
		}
		states, edges := make([]string, g.States), make([]report.Edge, len(g.Edges))
		for s := range states {
			states[s] = strconv.Itoa(s)
		}
		for i, e := range g.Edges {
			edges[i] = report.Edge{From: e.From, To: e.To, Label: names[e.Label]}
		}
		page.Graph(graphTitle(layer), states, edges)
	default:
		addAdjacency(page, layer)
	}
}

// addAdjacency marks where edges join states, or groups of states if there are many.
func addAdjacency(page *report.Page, layer sofic.Layer) {
	const side = 64
	group := int(math.Ceil(float64(layer.Graph.States) / side))
	cells := make([][]int, (layer.Graph.States-1)/group+1)
	for i := range cells {
		cells[i] = make([]int, len(cells))
	}
	for _, e := range layer.Graph.Edges {
		cells[e.From/group][e.To/group] = 1
	}
	title := graphTitle(layer) + ", as a matrix with edges from row to column"
	if group > 1 {
		title += fmt.Sprintf(", %d states to each", group)
	}
	page.Mosaic(title, []string{"no edge", "edge"}, cells)
}

func addPrinted(page *report.Page, result *printed.Result) {
	page.Heading("The paper as printed")
	page.Text("These are the paper's own methods. They are not sound, and the verdicts above do not use them.")
	for _, notice := range result.Notices {
		page.Text("Notice: " + notice + ".")
	}
	for _, omitted := range result.Omitted {
		page.Text("Omitted: " + omitted + ".")
	}
	var rows [][]any
	for _, t := range result.Tests {
		rows = append(rows, []any{t.Theorem, fmt.Sprintf("%d and %d", t.I, t.J), string(t.Says), string(t.Sound), t.Detail})
	}
	if rows != nil {
		page.Table([]string{"theorem", "layers", "as printed", "sound", "detail"}, rows)
	}
}
