package cellular_test

import (
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/orient/orient/sofic"
	"github.com/orient/orient/sofic/cellular"
)

// Every layer of radius 1 can be listed, which says independently whether one gives the output.
func TestReduceAgainstEveryLayer(t *testing.T) {
	ctx := t.Context()
	var singles []*sofic.Shift
	for _, n := range must(cellular.NearestNetworks(ctx))[:104] {
		singles = append(singles, must(sofic.LayerShift(ctx, &cellular.Network{Layers: n.Layers[1:]}, 1, sofic.Budget{})))
	}
	random, outcomes := rand.New(rand.NewPCG(4, 1)), map[[2]int]int{}
	for range 200 {
		n := randomNetwork(random, 2+random.IntN(2), 1)
		r := must(cellular.Reduce(ctx, n, 1, sofic.Budget{}))
		if possible := slices.ContainsFunc(singles, must(sofic.LayerShift(ctx, n, n.Depth(), sofic.Budget{})).Equal); possible != (r.After == 1) {
			t.Fatalf("%v: one layer is possible: %v; but %+v", n.Layers, possible, r)
		}
		if r.Network != nil && !maps.Equal(bruteForce(n)[r.Before-1], bruteForce(r.Network)[r.After-1]) {
			t.Fatalf("%v and %v have different outputs", n.Layers, r.Network.Layers)
		}
		outcomes[[2]int{r.Before, r.After}]++
	}
	if len(outcomes) != 5 {
		t.Errorf("the networks did not cover every outcome: %v", outcomes)
	}
}

func TestReduceKnownCases(t *testing.T) {
	type outcome struct {
		after  int
		reason string
	}
	want := map[string]outcome{
		"paper-example-1":                 {1, "one layer"},
		"majority":                        {1, "one layer"},
		"empty-by-top-layer":              {1, "one layer"},
		"negation-deleted-changes-output": {2, "strictly sofic"},
		"conjugate-different-words-1":     {2, "radius of at least 5"},
		"four-layers-shrinking":           {2, "layers 2 to 4 merge"},
	}
	for _, c := range knownCases(t) {
		if w, ok := want[c.Name]; ok {
			r := must(cellular.Reduce(t.Context(), must(cellular.Parse(c.Network)), 3, sofic.Budget{}))
			if r.After != w.after || !strings.Contains(r.Reason, w.reason) || !r.Minimal {
				t.Errorf("%s: got %+v, want %+v", c.Name, r, w)
			}
		}
		if c.Name == "majority" {
			if _, err := cellular.Reduce(t.Context(), must(cellular.Parse(c.Network)), 3, sofic.Budget{Steps: 1}); !errors.Is(err, sofic.ErrBudget) {
				t.Errorf("a search cut short must not claim that there is no layer: %v", err)
			}
		}
	}
}

// The counts of sets of patterns are those of the threshold functions of 2 and 3 variables.
func TestRealise(t *testing.T) {
	for count, all := range map[int][]string{14: {"--", "-+", "+-", "++"}, 104: {"---", "--+", "-+-", "-++", "+--", "+-+", "++-", "+++"}} {
		found := 0
		for set := range 1 << len(all) {
			layer := cellular.Layer{Offsets: []int{1, 2}[:len(all[0])-1], Patterns: []string{}}
			for i, p := range all {
				if set>>i&1 == 1 {
					layer.Patterns = append(layer.Patterns, p)
				}
			}
			template := must((&cellular.Network{Layers: []cellular.Layer{layer}}).Realise(t.Context(), 1, sofic.Budget{}))
			if template == nil {
				continue
			}
			found++
			for _, p := range all {
				if holds(*template, sign(p[:1]), func(offset int) int { return sign(p[offset : offset+1]) }) != slices.Contains(layer.Patterns, p) {
					t.Fatalf("%v does not realise %v", template, layer)
				}
			}
		}
		if found != count {
			t.Errorf("%d sets have a template, want %d", found, count)
		}
	}
}

func TestCensus(t *testing.T) {
	if testing.Short() {
		t.Skip("analyses 10,816 networks")
	}
	c := must(cellular.TakeCensus(t.Context(), cellular.CensusOptions{}))
	if got, want := []int{c.Networks, c.Empty, c.Conjugate, c.NotConjugate, c.Unknown, c.StrictlySofic}, []int{10816, 3289, 4113, 3414, 0, 492}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func BenchmarkCensus(b *testing.B) {
	for b.Loop() {
		must(cellular.TakeCensus(b.Context(), cellular.CensusOptions{}))
	}
}
