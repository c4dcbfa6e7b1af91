package printed_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/orient/orient/sofic"
	"github.com/orient/orient/sofic/cellular"
	"github.com/orient/orient/sofic/printed"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

func example(name string) *cellular.Network {
	return must(cellular.Parse(must(os.ReadFile("../../examples/sofic/" + name + ".json"))))
}

func run(n *cellular.Network) *printed.Result {
	ctx := context.Background()
	return must(printed.Run(ctx, n, must(sofic.Analyze(ctx, n, sofic.Options{})), sofic.Budget{}))
}

func ExampleRun() {
	ctx, network := context.Background(), example("theorem-3")
	sound, err := sofic.Analyze(ctx, network, sofic.Options{})
	if err != nil {
		log.Fatal(err)
	}
	result, err := printed.Run(ctx, network, sound, sofic.Budget{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Notices)
	// Output: [Theorem 3 says that layers 1 and 2 are not conjugate, but they are conjugate]
}

func entries(matrices []printed.Matrix, name string) (rows []string) {
	i := slices.IndexFunc(matrices, func(m printed.Matrix) bool { return strings.HasPrefix(m.Name, name+",") })
	for _, row := range matrices[i].Entries {
		rows = append(rows, strings.Join(row, ""))
	}
	return rows
}

// The matrices expected are those in the paper.
func TestThePapersExamples(t *testing.T) {
	one, two := run(example("example-1")).Section2, run(example("example-2"))
	for _, c := range []struct{ got, want any }{
		{entries(one.Matrices, "T1"), "[0100 0011 1100 0000]"},
		{entries(one.Matrices, "T2"), "[00000000 00000000 00111100 00111100 00111100 00111100 00000000 00000000]"},
		{math.Abs(*one.Entropy-math.Log(math.Phi)) < 1e-11, true},
		{*one.SoundEntropy, 0.281199574323},
		{entries(two.Matrices, "T"), "[0001 0001 1001 1001]"},
		{two.Tests[0].Says, sofic.Conjugate},
		{two.Notices, "[]"},
	} {
		if fmt.Sprint(c.got) != fmt.Sprint(c.want) {
			t.Errorf("got %v, want %v", c.got, c.want)
		}
	}
}

func TestCounterexamples(t *testing.T) {
	for name, notices := range map[string][]string{
		"matrix-8x8": {"Theorem 2 gives entropy 0.693147180560, and the output has entropy 0.000000000000"},
		"theorem-3":  {"Theorem 3 says"},
		"theorem-4":  {"Theorem 4 says", "Theorem 8 says"},
		"theorem-5":  {"Theorem 5 says that layers 1 and 2 are conjugate, but they are not conjugate"},
		"theorem-6":  {"Theorem 6 says that layers 1 and 2"},
		"theorem-7":  {"Theorem 7 says that layers 1 and 2"},
		"theorem-9":  {"Theorem 9 says that layers 1 and 2"},
		"theorem-10": {"Theorem 10 says that layers 1 and 2"},
		"theorem-11": {"Theorem 11 says that layers 1 and 3 are conjugate"},
	} {
		got := strings.Join(run(example(name)).Notices, "\n")
		for _, notice := range notices {
			if !strings.Contains(got, notice) {
				t.Errorf("%s: the notices %q lack %q", name, got, notice)
			}
		}
	}
}

// What is right in the paper: a permutation, or matrices with row sums of 1, prove equality.
func TestPassingProvesEquality(t *testing.T) {
	networks, permutations, factors := must(cellular.NearestNetworks(t.Context())), 0, 0
	networks = append(networks, example("theorem-6"), example("theorem-7"), example("theorem-10"))
	for i, n := range networks {
		if i%97 != 0 && n.Depth() == 2 {
			continue
		}
		for _, test := range run(n).Tests {
			x, y := must(sofic.LayerShift(t.Context(), n, test.I, sofic.Budget{})), must(sofic.LayerShift(t.Context(), n, test.J, sofic.Budget{}))
			factored := strings.HasSuffix(test.Detail, "the shifts are equal")
			if (factored || test.Permutation != nil) && !x.Equal(y) {
				t.Fatalf("%v: %+v", n.Layers, test)
			}
			if permutations += len(test.Permutation); factored && !x.Empty() {
				factors++
			}
		}
	}
	if permutations == 0 || factors == 0 {
		t.Errorf("%d blocks were permuted and %d pairs factored", permutations, factors)
	}
}

// Layers 2 and 3 both negate layer 1, so swapping 1 and 3 keeps the graph only if layer 2 is negated too.
func TestThePermutationMayMoveOtherLayers(t *testing.T) {
	n := &cellular.Network{Patterns: [][]string{{"--", "++", "++"}, {"++", "--", "--"}}}
	for _, test := range run(n).Tests {
		if test.Theorem == 6 && test.I == 1 && test.J == 3 && test.Permutation["+/+/-"] != "-/-/+" {
			t.Errorf("got %+v", test)
		}
	}
}

func TestInexact(t *testing.T) {
	if testing.Short() {
		t.Skip("builds 10,816 pairs of shifts")
	}
	if got := must(printed.Inexact(t.Context(), sofic.Budget{})); got != 1740 {
		t.Errorf("the matrix is wrong for %d networks, want 1740", got)
	}
}
