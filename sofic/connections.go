package sofic

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/big"
	"slices"
)

// Connection describes an ordered pair of periodic orbits by what a conjugacy
// keeps: their least periods, and how many orbits that are not periodic come
// from the first and go to the second.
type Connection struct {
	From   int    `json:"from"`
	To     int    `json:"to"`
	Same   bool   `json:"same"`   // the two orbits are one
	Orbits string `json:"orbits"` // a number, or "infinitely many"
}

// tally is a count, with nil for infinity.
type tally = *big.Int

func plus(a, b tally) tally {
	if a == nil || b == nil {
		return nil
	}
	return new(big.Int).Add(a, b)
}

// byConnections compares how the short periodic orbits of two shifts are joined.
func (c *comparison) byConnections(ctx context.Context) (*Certificate, error) {
	x, y := c.x.shift, c.y.shift
	xOrbits, xReach, xErr := x.shortOrbits(ctx)
	yOrbits, yReach, yErr := y.shortOrbits(ctx)
	if err := cmp.Or(xErr, yErr); err != nil {
		return nil, err
	}
	tooLong := func(orbit []int) bool { return len(orbit) > min(xReach, yReach) }
	inX, err := x.connections(ctx, slices.DeleteFunc(xOrbits, tooLong))
	if err != nil {
		return nil, err
	}
	inY, err := y.connections(ctx, slices.DeleteFunc(yOrbits, tooLong))
	if err != nil {
		return nil, err
	}
	kinds := slices.AppendSeq(slices.Collect(maps.Keys(inX)), maps.Keys(inY))
	kinds = slices.DeleteFunc(kinds, func(c Connection) bool { return inX[c] == inY[c] })
	if len(kinds) == 0 {
		return nil, nil
	}
	rank := func(c Connection) []byte {
		return fmt.Appendf(nil, "%2d %2d %t %s", c.From+c.To, c.From, c.Same, c.Orbits)
	}
	first := slices.MinFunc(kinds, func(a, b Connection) int { return slices.Compare(rank(a), rank(b)) })
	return &Certificate{Kind: ByConnections, Connection: &first, Counts: []*big.Int{big.NewInt(inX[first]), big.NewInt(inY[first])}}, nil
}

// connections counts the ordered pairs of the given orbits of each kind. An
// orbit that comes from a periodic one is counted where it first departs from it.
func (x *Shift) connections(ctx context.Context, orbits [][]int) (map[Connection]int64, error) {
	departures := make([][]int, len(orbits))
	for i, orbit := range orbits {
		state := x.limit(orbit)
		for _, label := range orbit {
			for _, e := range x.out[state] {
				if e.Label != label {
					departures[i] = append(departures[i], e.To)
				}
			}
			state = x.step(state, label)
		}
	}
	kinds := map[Connection]int64{}
	for j, to := range orbits {
		rays := x.rays(to)
		for i, from := range orbits {
			total := new(big.Int)
			for _, state := range departures[i] {
				total = plus(total, rays[state])
			}
			c := Connection{len(from), len(to), i == j, "infinitely many"}
			if total != nil {
				c.Orbits = total.String()
			}
			kinds[c]++
		}
		if err := CheckTime(ctx); err != nil {
			return nil, err
		}
	}
	return kinds, nil
}

// rays counts the right-infinite sequences from each state that end by
// repeating orbit. Each does so from the start, or arrives at one last edge.
func (x *Shift) rays(orbit []int) []tally {
	n, period := x.automaton.States, len(orbit)
	along := Graph{States: n * period} // state s about to read orbit[phase] is s*period + phase
	for state := range n {
		for phase, label := range orbit {
			if to := x.step(state, label); to >= 0 {
				along.Edges = append(along.Edges, Edge{From: state*period + phase, To: to*period + (phase+1)%period})
			}
		}
	}
	ahead := along.heights()
	repeats := func(state, notAfter int) tally {
		count := int64(0)
		for phase := range orbit {
			if ahead[state*period+phase] == forever && orbit[(phase+period-1)%period] != notAfter {
				count++
			}
		}
		return big.NewInt(count)
	}
	component, count := x.automaton.components()
	late := zeros(count) // rays that arrive at some edge, from any state of a component
	for c, edges := range group(x.automaton.Edges, count, func(e Edge) int { return component[e.From] }) {
		cyclic := false
		for _, e := range edges {
			if late[c] = plus(late[c], repeats(e.To, e.Label)); component[e.To] == c {
				cyclic = true
			} else {
				late[c] = plus(late[c], late[component[e.To]])
			}
		}
		if cyclic && late[c] != nil && late[c].Sign() > 0 {
			late[c] = nil
		}
	}
	rays := make([]tally, n)
	for state := range rays {
		rays[state] = plus(repeats(state, -1), late[component[state]])
	}
	return rays
}
