package reproduce

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/orient/orient/examples"
	"github.com/orient/orient/internal/report"
	"github.com/orient/orient/sofic"
	"github.com/orient/orient/sofic/cellular"
	"github.com/orient/orient/sofic/printed"
)

func soficChecks() []Check {
	const golden = "entropy 0.4812, the log of the golden mean"
	checks := []Check{
		{"example-1/entropy", golden, on("example-1", goldenMean)},
		{"example-1/conjugate", "its layers are conjugate", on("example-1", conjugate)},
		{"example-1/reduction", "one layer can replace the two", on("example-1", reduces)},
		{"example-2/entropy", golden, on("example-2", goldenMean)},
		{"example-2/conjugate", "its layers are conjugate", on("example-2", conjugate)},
		{"theorems/1-and-2", "the 8x8 matrix gives the output and its entropy", on("matrix-8x8", matrixPresents)},
	}
	for theorem := 3; theorem <= 11; theorem++ {
		file, paper := fmt.Sprint("theorem-", theorem), "layers are conjugate if and only if a permutation intertwines them"
		note := "The \"only if\" fails: such a permutation shows that the shifts are equal, and conjugate ones need not be."
		switch theorem {
		case 5, 11:
			paper, note = "factor-like matrices both ways give a conjugacy", "The zero matrix is factor-like, so every pair passes."
		case 8:
			file = "theorem-4"
		}
		checks = append(checks, Check{fmt.Sprint("theorems/", theorem), paper, on(file, theoremAgrees(theorem, note))})
	}
	return append(checks,
		Check{"removal/if", "a layer conjugate to the one below can be deleted", on("negation-under-and", deletable)},
		Check{"removal/only-if", "two layers can become one only if they are conjugate", on("removable", onlyIfConjugate)},
		Check{"census/matrix", "the 8x8 matrix gives the output of every two-layer nearest-neighbour network", checkCensus},
	)
}

// example is a network of examples/sofic, with its sound analysis.
type example struct {
	*cellular.Network
	*sofic.Analysis
}

func on(name string, check func(context.Context, example, *Claim) error) func(context.Context, *Lab, *Claim) error {
	return func(ctx context.Context, _ *Lab, c *Claim) error {
		path := "sofic/" + name + ".json"
		data, err := examples.Files.ReadFile(path)
		if err != nil {
			return err
		}
		var e example
		if e.Network, err = cellular.Parse(data); err != nil {
			return err
		}
		if e.Analysis, err = sofic.Analyze(ctx, e.Network, sofic.Options{}); err != nil {
			return err
		}
		if err = check(ctx, e, c); !c.Holds {
			c.Note += " See examples/" + path + "."
		}
		return err
	}
}

func (e example) output() sofic.Layer { return e.Analysis.Layers[e.Depth()-1] }

func goldenMean(_ context.Context, e example, c *Claim) error {
	output := e.output()
	c.Ours = fmt.Sprintf("entropy %.12f, the log of the root of %v", *output.Entropy, output.Polynomial)
	if c.Holds = math.Abs(*output.Entropy-math.Log(math.Phi)) < 1e-9; !c.Holds {
		c.Note = "The paper's figure is that of its 8x8 matrix, which presents a larger shift."
	}
	return nil
}

func conjugate(_ context.Context, e example, c *Claim) error {
	c.Ours, c.Holds = string(e.Pairs[0].Verdict), e.Pairs[0].Verdict == sofic.Conjugate
	return nil
}

func reduces(ctx context.Context, e example, c *Claim) error {
	r, err := cellular.Reduce(ctx, e.Network, 3, sofic.Budget{})
	if err == nil {
		c.Ours, c.Holds = r.Reason, r.After == 1
	}
	return err
}

func onlyIfConjugate(ctx context.Context, e example, c *Claim) error {
	err := reduces(ctx, e, c)
	verdict := e.Pairs[0].Verdict
	c.Ours, c.Holds = fmt.Sprintf("%s, and %s", verdict, c.Ours), !c.Holds || verdict == sofic.Conjugate
	c.Note = "Removal needs the output alone to stay the same."
	return err
}

func deletable(ctx context.Context, e example, c *Claim) error {
	shorter := &cellular.Network{Layers: slices.Delete(slices.Clone(e.Network.Layers), 1, 2)}
	without, err := sofic.Analyze(ctx, shorter, sofic.Options{})
	if err != nil {
		return err
	}
	before, after, verdict := *e.output().Entropy, *example{shorter, without}.output().Entropy, e.Pairs[0].Verdict
	c.Ours = fmt.Sprintf("layers 1 and 2 are %s; deleting 2 takes the output's entropy from %.4f to %.4f", verdict, before, after)
	c.Holds, c.Note = verdict != sofic.Conjugate || before == after, "The layer above reads the symbols, which a conjugacy may change."
	return nil
}

func matrixPresents(ctx context.Context, e example, c *Claim) error {
	r, err := printed.Run(ctx, e.Network, e.Analysis, sofic.Budget{})
	if err != nil {
		return err
	}
	s := r.Section2
	c.Ours, c.Holds = fmt.Sprintf("it gives %.4f for an output of entropy %.4f", *s.Entropy, *s.SoundEntropy), s.Exact
	c.Note = "Nothing in it makes cells i and i+2 agree on the input between them."
	return nil
}

func theoremAgrees(theorem int, note string) func(context.Context, example, *Claim) error {
	return func(ctx context.Context, e example, c *Claim) error {
		r, err := printed.Run(ctx, e.Network, e.Analysis, sofic.Budget{})
		if err != nil {
			return err
		}
		c.Ours, c.Holds, c.Note = "no disagreement on this network", true, note
		for _, t := range r.Tests {
			if t.Theorem == theorem && t.Says != sofic.Unknown && t.Sound != sofic.Unknown && t.Says != t.Sound {
				c.Ours, c.Holds = fmt.Sprintf("it says %s for layers %d and %d, which are %s", t.Says, t.I, t.J, t.Sound), false
				break
			}
		}
		return nil
	}
}

func checkCensus(ctx context.Context, lab *Lab, c *Claim) error {
	census, err := cellular.TakeCensus(ctx, cellular.CensusOptions{})
	if err != nil {
		return err
	}
	wrong, err := printed.Inexact(ctx, sofic.Budget{})
	c.Ours, c.Holds = fmt.Sprintf("wrong for %d of %d", wrong, census.Networks), wrong == 0
	c.Note = fmt.Sprintf("Of those networks %d are empty, %d have conjugate layers, %d do not, and %d are unknown.",
		census.Empty, census.Conjugate, census.NotConjugate, census.Unknown)
	lab.Page.Bars(c.Name, "networks", []string{"empty", "conjugate", "not conjugate", "unknown"}, report.Series{
		Name: "census", Y: []float64{float64(census.Empty), float64(census.Conjugate), float64(census.NotConjugate), float64(census.Unknown)},
	})
	return err
}
