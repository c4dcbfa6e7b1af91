package cellular

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/orient/orient/sofic"
	"github.com/orient/orient/sofic/internal/tuple"
)

// chain is the rules of a network from layer 1 up.
type chain []rule

func (c chain) Depth() int { return len(c) }

// Project adds one layer at a time, forgetting each that is not wanted once the
// next has read it. So the graph need not grow with the depth, and yet every
// layer above still prunes those below.
func (c chain) Project(ctx context.Context, budget sofic.Budget, layers ...int) (*sofic.Stack, error) {
	for _, layer := range layers {
		if layer < 1 || layer > len(c) {
			return nil, noLayer(layer, len(c))
		}
	}
	stack, held := sofic.Full(alphabet()...).Stack(), []int{0}
	for k, r := range c {
		extended, err := stack.Extend(ctx, budget, len(held), r.track())
		if err != nil {
			return nil, fmt.Errorf("layer %d: %w", k+1, err)
		}
		held = append(held, k+1)
		wanted := slices.DeleteFunc(slices.Clone(held), func(layer int) bool { return layer <= k && !slices.Contains(layers, layer) })
		if k == len(c)-1 {
			wanted = layers
		}
		tracks := make([]int, len(wanted))
		for i, layer := range wanted {
			tracks[i] = slices.Index(held, layer) + 1
		}
		if stack, err = extended.Project(ctx, budget, tracks...); err != nil {
			return nil, fmt.Errorf("layer %d: %w", k+1, err)
		}
		held = wanted
	}
	return stack, nil
}

// track makes a layer from the one below. Layer 1 is a copy of a free track wherever that is admitted.
func (r rule) track() sofic.Rule {
	covered := r.offsets
	if r.first || len(covered) == 0 {
		covered = append([]int{0}, covered...)
	}
	left, right := slices.Min(covered), slices.Max(covered)
	track := sofic.Rule{Alphabet: alphabet(), Offset: left, Width: right - left + 1}
	if r.first {
		track.Offset -= right // the window's last cell
	}
	var u, symbols []int
	track.Allowed = func(window []int) []int {
		u, symbols = r.inputs(u[:0], window, -left), symbols[:0]
		for y := range 2 {
			if r.first && y == window[-left] && r.admits(y, u) {
				return window[len(window)-1:]
			}
			if !r.first && r.admits(y, u) {
				symbols = append(symbols, y)
			}
		}
		return symbols
	}
	return track
}

// blockStack has an edge for each block, from its first columns to its last.
func blockStack(blocks [][]string) (*sofic.Stack, error) {
	depth := len(blocks[0])
	if depth == 0 || blocks[0][0] == "" {
		return nil, fmt.Errorf(`field "patterns": block 1 is empty; give a row for each layer, such as ["-+", "++"]`)
	}
	width := len(blocks[0][0])
	stack := &sofic.Stack{Tracks: slices.Repeat([]sofic.Track{{Alphabet: alphabet()}}, depth)}
	var states tuple.Table
	for b, rows := range blocks {
		if len(rows) != depth {
			return nil, fmt.Errorf(`field "patterns": block %d has %d layers and block 1 has %d; give all one shape`, b+1, len(rows), depth)
		}
		cells := make([]int, width*depth) // column by column
		for k, row := range rows {
			if len(row) != width || strings.Trim(row, "-+") != "" {
				return nil, fmt.Errorf(`layer %d: field "patterns": block %d has %.40q where it needs %d cells, each - or +`, k+1, b+1, row, width)
			}
			for i := range width {
				cells[i*depth+k] = strings.IndexByte("-+", row[i])
			}
		}
		last := len(cells) - depth
		stack.Edges = append(stack.Edges, sofic.Edge{From: states.ID(cells[:last]...), To: states.ID(cells[depth:]...), Label: b})
		stack.Columns = append(stack.Columns, cells[last:])
	}
	stack.States = states.Len()
	return stack, nil
}
