package report

import (
	"fmt"
	"math"
	"math/cmplx"
	"strings"
)

const (
	maxStates   = 40
	maxParallel = 3 // more edges than this share one arrow
	stateRadius = 18
)

// An Edge leads from one state to another, by their indices.
type Edge struct {
	From, To int
	Label    string
}

// A mark is a state or an arrow, with its text at (X, Y).
type mark struct {
	Text, X, Y  string
	Curve, Head string
	Small       bool
}

// Graph adds a directed labelled graph with its states on a circle, or a note if they are too many to read.
func (p *Page) Graph(title string, states []string, edges []Edge) {
	n := len(states)
	for _, e := range edges {
		if min(e.From, e.To) < 0 || max(e.From, e.To) >= n {
			p.fail(title, "edge %d → %d leaves the %d states", e.From, e.To, n)
			return
		}
	}
	f := figure{Title: title, Wide: n > 8 && n <= maxStates}
	switch {
	case n > maxStates:
		f.note("The graph has %d states and %d edges; more than %d states are too many to draw.", n, len(edges), maxStates)
	case n > 0:
		f.Body = p.render("graph", circleLayout(states, edges))
	}
	p.add("figure", f)
}

// circleLayout places the drawing in the complex plane, about zero.
func circleLayout(states []string, edges []Edge) map[string]any {
	n := len(states)
	radius := min(75*float64(n-1), max(130, 22*float64(n)), 480)
	outward := func(i int) complex128 { return -cmplx.Rect(1, 2*math.Pi*float64(i)/float64(n)) }
	centre := func(i int) complex128 { return outward(i) * complex(radius, 0) }

	parallel := make([][]string, n*n)
	for _, e := range edges {
		parallel[e.From*n+e.To] = append(parallel[e.From*n+e.To], e.Label)
	}
	var nodes []mark
	var arrows []arrow
	reach := 50.0
	for pair, labels := range parallel {
		from, to := pair/n, pair%n
		if len(labels) > maxParallel {
			labels = []string{strings.Join(labels, ", ")}
		}
		for k, text := range labels {
			if from == to {
				arrows = append(arrows, loop(centre(from), outward(from), float64(k), text))
				reach = max(reach, 90+30*float64(k))
			} else {
				skips := (from+1)%n != to && (to+1)%n != from
				arrows = append(arrows, arc(centre(from), centre(to), skips, float64(k), text))
				reach = max(reach, 40+20*float64(k))
			}
		}
	}
	for i, name := range states {
		node := textAt(centre(i), name)
		node.Small = len([]rune(name)) > 3
		nodes = append(nodes, node)
	}
	width, height := int(radius+reach)+20, int(radius+reach)
	if n <= 2 { // the states lie on one line
		height = 90
	}
	return map[string]any{
		"States": nodes, "Arrows": marks(arrows), "Radius": stateRadius, "Width": 2 * width, "Height": 2 * height,
		"View": fmt.Sprint(-width, -height, 2*width, 2*height),
	}
}

func textAt(z complex128, text string) mark {
	x, y, _ := strings.Cut(xy(z), ",")
	return mark{Text: text, X: x, Y: y}
}

func unit(z complex128) complex128 { return z / complex(cmplx.Abs(z), 0) }

func xy(z complex128) string { return fmt.Sprintf("%.1f,%.1f", real(z), imag(z)) }
