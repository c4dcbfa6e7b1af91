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
	f := figure{Title: title, Wide: n > 12 && n <= maxStates}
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
	radius := min(75*float64(n-1), max(130, 12*float64(n)))
	outward := func(i int) complex128 { return -cmplx.Rect(1, 2*math.Pi*float64(i)/float64(n)) }
	centre := func(i int) complex128 { return outward(i) * complex(radius, 0) }

	parallel := make([][]string, n*n)
	for _, e := range edges {
		parallel[e.From*n+e.To] = append(parallel[e.From*n+e.To], e.Label)
	}
	var nodes, arrows []mark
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
				arrows = append(arrows, arc(centre(from), centre(to), float64(k), text))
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
		"States": nodes, "Arrows": arrows, "Radius": stateRadius, "Width": 2 * width, "Height": 2 * height,
		"View": fmt.Sprint(-width, -height, 2*width, 2*height),
	}
}

// arc is the k-th arrow between two states. It bends to its left, clear of those coming back.
func arc(from, to complex128, k float64, text string) mark {
	bend := unit(to-from) * complex(0, -26-40*k)
	a, b := from+(to-from)/3+bend*2/3, to-(to-from)/3+bend*2/3
	return arrow(from+unit(a-from)*stateRadius, a, b, to+unit(b-to)*stateRadius, 0.42, text)
}

// loop is the k-th arrow from a state to itself, round the earlier ones.
func loop(centre, outward complex128, k float64, text string) mark {
	turn, length := cmplx.Rect(1, 0.5+0.12*k), complex(78+50*k, 0)
	leave, enter := outward/turn, outward*turn
	return arrow(centre+leave*stateRadius, centre+leave*length, centre+enter*length, centre+enter*stateRadius, 0.5, text)
}

// arrow is the cubic Bézier curve a, b, c, d with a head at d and its text at parameter t.
func arrow(a, b, c, d, t complex128, text string) mark {
	s, back := 1-t, unit(c-d)
	m := textAt(s*s*s*a+3*s*s*t*b+3*s*t*t*c+t*t*t*d, text)
	m.Curve = fmt.Sprintf("M%s C%s %s %s", xy(a), xy(b), xy(c), xy(d+6*back))
	m.Head = fmt.Sprintf("M%s L%s %sZ", xy(d), xy(d+back*(9+3.5i)), xy(d+back*(9-3.5i)))
	return m
}

func textAt(z complex128, text string) mark {
	x, y, _ := strings.Cut(xy(z), ",")
	return mark{Text: text, X: x, Y: y}
}

func unit(z complex128) complex128 { return z / complex(cmplx.Abs(z), 0) }

func xy(z complex128) string { return fmt.Sprintf("%.1f,%.1f", real(z), imag(z)) }
