package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/models/orientation"
)

// classifierReport is what inspect says of a classifier: its network, and its first layer as planes.
type classifierReport struct {
	networkReport
	Clusters int          `json:"clusters,omitempty"`
	Margin   *float64     `json:"margin,omitempty"`
	Planes   planesReport `json:"planes"`
}

// planeReport is a plane in the data's units, with a weight for each input.
type planeReport struct {
	Equation string    `json:"equation"`
	Weights  []float32 `json:"weights"`
	Offset   float32   `json:"offset"`
}

type planesReport []planeReport

func describePlanes(schema *datasets.Schema, planes orientation.Planes) (r planesReport) {
	planes, inputs := planes.InUnits(schema), schema.Inputs()
	for i, offset := range planes.Offsets {
		r = append(r, planeReport{planes.Equation(i, inputs), planes.Normals.Row(i), offset})
	}
	return r
}

// shown returns as many planes as a reader can take in.
func (r planesReport) shown() planesReport { return r[:min(len(r), 64)] }

// shorten cuts an equation of many terms.
func shorten(equation string) string {
	const width = 400
	if len(equation) <= width {
		return equation
	}
	cut := max(strings.LastIndex(equation[:width], " + "), strings.LastIndex(equation[:width], " - "), 0)
	return equation[:cut] + " ... = 0"
}

func (r classifierReport) table(w io.Writer) {
	r.networkReport.table(w)
	if r.Margin != nil {
		fmt.Fprintf(w, "\nclusters\t%d\nmargin\t%.4g\n", r.Clusters, *r.Margin)
	}
	fmt.Fprintln(w, "\nplane\tin the data's units")
	for i, plane := range r.Planes.shown() {
		fmt.Fprintf(w, "%d\t%s\n", i+1, printableName(shorten(plane.Equation)))
	}
	if more := len(r.Planes) - len(r.Planes.shown()); more > 0 {
		fmt.Fprintf(w, "\tand %d more; --json gives them all in full\n", more)
	}
}
