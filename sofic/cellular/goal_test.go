package cellular_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/orient/orient/sofic"
	"github.com/orient/orient/sofic/cellular"
	"github.com/orient/orient/sofic/verify"
)

// convolutions draws layers over a free input. In one stack of four, cells may have two outputs or none.
func convolutions(random *rand.Rand) *cellular.Network {
	n := &cellular.Network{Layers: []cellular.Layer{{A: "2", Z: "0", Weights: map[int]json.Number{}}}}
	loose := random.IntN(4) == 0
	for range 1 + random.IntN(3) {
		layer := cellular.Layer{A: "0", Weights: map[int]json.Number{}}
		if loose {
			layer.A = json.Number(fmt.Sprint(random.IntN(7) - 2))
		}
		for range 1 + random.IntN(3) {
			layer.Weights[random.IntN(3)-1] = json.Number(fmt.Sprint(4 * (1 + random.IntN(2)) * (2*random.IntN(2) - 1)))
		}
		layer.Z = json.Number(fmt.Sprint(4*random.IntN(2) - 2)) // so that no sum is 0
		n.Layers = append(n.Layers, layer)
	}
	return n
}

// ringMap lists every input and output of a network on a ring, by trying the cells one at a time.
func ringMap(n *cellular.Network, cells int) map[[2]int]bool {
	pairs := map[[2]int]bool{}
	for input := range 1 << cells {
		pairs[[2]int{input, input}] = true
	}
	for k, layer := range n.Layers {
		above := map[int][]int{}
		next := map[[2]int]bool{}
		for pair := range pairs {
			below := pair[1]
			if _, known := above[below]; !known {
				above[below] = rowsAbove(layer, below, cells)
			}
			for _, row := range above[below] {
				if k > 0 || row == below {
					next[[2]int{pair[0], row}] = true
				}
			}
		}
		pairs = next
	}
	return pairs
}

func rowsAbove(layer cellular.Layer, below, cells int) []int {
	rows := []int{0}
	for i := range cells {
		var longer []int
		for bit := range 2 {
			if holds(layer, 2*bit-1, func(offset int) int { return 2*(below>>((i+offset+cells)%cells)&1) - 1 }) {
				for _, row := range rows {
					longer = append(longer, row|bit<<i)
				}
			}
		}
		rows = longer
	}
	return rows
}

func TestKeepsMapAgainstBruteForce(t *testing.T) {
	random, outcomes := rand.New(rand.NewPCG(18, 4)), map[string]int{}
	for range 60 {
		n := convolutions(random)
		radius := 1 + random.IntN(2)
		want := ringMap(n, 8) // longer than the 7 cells that an output can depend on
		depths := map[cellular.Keep]int{}
		for _, keep := range []cellular.Keep{cellular.KeepMap, cellular.KeepOutput} {
			r := must(cellular.ReduceKeeping(t.Context(), n, keep, radius, sofic.Budget{}))
			same := r.Network == nil ||
				reflect.DeepEqual(r.Network.Layers[0], n.Layers[0]) && maps.Equal(ringMap(r.Network, 8), want)
			depths[keep] = r.After
			switch {
			case r.KeepsMap == nil || *r.KeepsMap != same || (r.Warning() == "") != same:
				t.Fatalf("%v, keeping the %s: the map is the same: %v; but %+v", n.Layers, keep, same, r)
			case !same && r.After >= depths[cellular.KeepMap]:
				t.Fatalf("%v: %v loses the map, which %d layers keep", n.Layers, r.Network, depths[cellular.KeepMap])
			}
			outcomes[fmt.Sprint(keep, r.Network != nil, same)]++
			for _, honest := range []bool{true, false} {
				r.KeepsMap = new(same == honest)
				_, err := verify.Check(t.Context(), must(json.Marshal(r)), sofic.Budget{})
				if (err == nil) != honest {
					t.Fatalf("%v to %v with keeps_map %v: verify says %v", n.Layers, r.Network, *r.KeepsMap, err)
				}
			}
		}
	}
	if len(outcomes) < 4 { // with the map: reduced or not; with the output: reduced, keeping the map or not
		t.Errorf("the networks did not cover every outcome: %v", outcomes)
	}
}

// Deleting layer 2, a negation, keeps the set of outputs and negates the function.
func TestMajorityIsNotNegated(t *testing.T) {
	n := must(cellular.Parse([]byte(`{"layers": [{"a": 2, "z": 0, "weights": {}},
		{"a": 0, "z": -0.084, "weights": {"0": -3.739}},
		{"a": 0, "z": -0.013, "weights": {"-1": -4.119, "0": -3.107, "1": -3.789}}]}`)))
	r := must(cellular.Reduce(t.Context(), n, 1, sofic.Budget{}))
	if r.After != 2 || !r.Minimal || !*r.KeepsMap || !maps.Equal(ringMap(r.Network, 6), ringMap(n, 6)) {
		t.Errorf("got %+v with %v", r, r.Network.Layers)
	}
}
