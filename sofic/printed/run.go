package printed

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/orient/orient/sofic"
	"github.com/orient/orient/sofic/cellular"
)

// Result is what the paper's methods give for a network.
type Result struct {
	Section2 *Section2 `json:"section_2"` // nil unless there are two layers on the offsets -1 and 1
	Matrices []Matrix  `json:"matrices"`  // of sections III and IV, if they have at most 16 rows
	Tests    []Test    `json:"tests"`
	Notices  []string  `json:"notices"` // one for each disagreement with the sound result
	Omitted  []string  `json:"omitted,omitempty"`
}

// Test is the outcome of one theorem's criterion on layers I and J.
type Test struct {
	Theorem int `json:"theorem"`
	I       int `json:"i"`
	J       int `json:"j"`
	// Says is the theorem's conclusion, which is unknown if its hypotheses fail or a search passes the budget.
	Says   sofic.Verdict `json:"says"`
	Sound  sofic.Verdict `json:"sound"`
	Detail string        `json:"detail"`
	// Permutation is the intertwining permutation of the essential blocks, if there is one.
	Permutation map[string]string `json:"permutation,omitempty"`
}

// Run applies the paper's methods to a network, and compares them with its sound analysis.
func Run(ctx context.Context, n *cellular.Network, sound *sofic.Analysis, budget sofic.Budget) (*Result, error) {
	if err := n.Validate(); err != nil {
		return nil, err
	}
	if len(sound.Layers) != n.Depth() {
		return nil, fmt.Errorf("the analysis has %d layers and the network %d; analyse this network", len(sound.Layers), n.Depth())
	}
	ctx, cancel := budget.Start(ctx)
	defer cancel()
	r := &Result{Matrices: []Matrix{}, Tests: []Test{}, Notices: []string{}}
	var err error
	if r.Section2, err = section2(ctx, n, budget); err != nil {
		return nil, err
	}
	if s := r.Section2; s != nil && !s.Exact {
		r.Notices = append(r.Notices, fmt.Sprintf("the 8x8 matrix of equation (5) presents more than the output: "+
			"Theorem 2 gives %s, and the output has %s", describe(s.Entropy), describe(s.SoundEntropy)))
	}
	if err := r.theorems(ctx, n, sound, budget); errors.Is(err, sofic.ErrBudget) {
		r.Omitted = append(r.Omitted, "Theorems 3 to 11: "+err.Error())
	} else if err != nil {
		return nil, err
	}
	words := strings.NewReplacer("-", " ")
	for _, t := range r.Tests {
		if t.Says != t.Sound && t.Says != sofic.Unknown && t.Sound != sofic.Unknown {
			r.Notices = append(r.Notices, fmt.Sprintf("Theorem %d says that layers %d and %d are %s, but they are %s", t.Theorem, t.I, t.J, words.Replace(string(t.Says)), words.Replace(string(t.Sound))))
		}
	}
	return r, nil
}

func describe(entropy *float64) string {
	if entropy == nil {
		return "no points"
	}
	if math.Abs(*entropy-math.Log(math.Phi)) < 1e-11 {
		return fmt.Sprintf("entropy %.12f (the log of the golden mean)", *entropy)
	}
	return fmt.Sprintf("entropy %.12f", *entropy)
}

func (r *Result) theorems(ctx context.Context, n *cellular.Network, sound *sofic.Analysis, budget sofic.Budget) error {
	g, err := newBlockGraph(ctx, n, budget)
	if err != nil {
		return err
	}
	r.Matrices = g.matrices()
	graphs := make([]sofic.Graph, g.depth)
	var reducible, ambiguous string // the first layer to fail each hypothesis
	for k := range slices.Backward(graphs) {
		if graphs[k] = g.labelled(k + 1).Trim(); !rightResolving(graphs[k]) {
			ambiguous = fmt.Sprintf("G(%d) is not right-resolving", k+1)
		}
		if sound.Layers[k].Unknown {
			reducible = fmt.Sprintf("layer %d is not known to be irreducible", k+1)
		} else if !sound.Layers[k].Irreducible {
			reducible = fmt.Sprintf("layer %d is not irreducible", k+1)
		}
	}
	for _, pair := range sound.Pairs {
		base := Test{I: pair.I, J: pair.J, Sound: pair.Verdict}
		permuted, err := g.permutationTest(ctx, base, budget)
		if err != nil {
			return err
		}
		for _, theorem := range g.theorems() {
			t, failed := permuted, ambiguous
			if t.Theorem = theorem; failed == "" && slices.Contains([]int{3, 6, 7, 8}, theorem) {
				failed = reducible
			}
			if failed != "" {
				t.Says, t.Detail = sofic.Unknown, "does not apply, as "+failed+"; "+t.Detail
			}
			r.Tests = append(r.Tests, t)
		}
		factored, err := factorTest(ctx, base, graphs[pair.I-1], graphs[pair.J-1], budget)
		if err != nil {
			return err
		}
		if g.depth == 2 && g.width <= 2 {
			factored.Theorem = 5
		}
		r.Tests = append(r.Tests, factored)
	}
	return nil
}

// theorems lists those stated for a network of this shape, short of their mere generalisations.
func (g *blockGraph) theorems() []int {
	switch {
	case g.depth == 2 && g.width == 1:
		return []int{3}
	case g.depth == 2 && g.width == 2:
		return []int{4, 8}
	case g.depth == 2:
		return []int{9}
	case g.depth == 3 && g.width == 1:
		return []int{6}
	case g.width == 1:
		return []int{7}
	}
	return []int{10}
}

func (g *blockGraph) permutationTest(ctx context.Context, t Test, budget sofic.Budget) (Test, error) {
	image, err := g.intertwine(ctx, t.I, t.J, budget)
	switch {
	case errors.Is(err, sofic.ErrBudget):
		t.Says, t.Detail = sofic.Unknown, err.Error()
	case err != nil:
		return t, err
	case image == nil:
		t.Says, t.Detail = sofic.NotConjugate, fmt.Sprintf("no permutation of the paper's form intertwines S(%d) and S(%d)", t.I, t.J)
	default:
		t.Says, t.Detail = sofic.Conjugate, fmt.Sprintf("a permutation intertwines S(%d) and S(%d)", t.I, t.J)
		t.Permutation = map[string]string{}
		for v, w := range image {
			t.Permutation[g.name(g.essential[v])] = g.name(g.essential[w])
		}
	}
	return t, nil
}

// factorTest is Theorem 11, which as printed passes every pair. The detail adds the test with that flaw mended.
func factorTest(ctx context.Context, t Test, a, b sofic.Graph, budget sofic.Budget) (Test, error) {
	t.Theorem, t.Says, t.Detail = 11, sofic.Conjugate, "the zero matrix is factor-like and meets both equations; with row sums of exactly 1, "
	found, err := factorsBothWays(ctx, a, b, budget)
	switch {
	case errors.Is(err, sofic.ErrBudget):
		t.Detail += "the test is " + err.Error()
	case err != nil:
		return t, err
	case found:
		t.Detail += "such matrices exist too, so the shifts are equal"
	default:
		t.Detail += "no such matrices exist"
	}
	return t, nil
}

func factorsBothWays(ctx context.Context, a, b sofic.Graph, budget sofic.Budget) (found bool, err error) {
	if a, err = subsets(ctx, a, budget); err != nil {
		return false, err
	}
	if b, err = subsets(ctx, b, budget); err != nil {
		return false, err
	}
	if found, err = factors(ctx, a, b, budget); !found {
		return false, err
	}
	return factors(ctx, b, a, budget)
}
