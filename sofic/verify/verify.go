package verify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/orient/orient/sofic"
)

// Summary counts what was checked.
type Summary struct {
	Layers       int `json:"layers"`
	Certificates int `json:"certificates"`
	Unknown      int `json:"unknown"` // pairs that claim no verdict
}

// Analysis checks the JSON of a [sofic.Analysis], and returns an error naming
// the first claim that does not hold. If the error wraps [sofic.ErrBudget], the
// claim was too large to check and may be true.
func Analysis(ctx context.Context, data []byte, budget sofic.Budget) (Summary, error) {
	var a sofic.Analysis
	if err := decode(data, &a); err != nil {
		return Summary{}, fmt.Errorf("this is not the output of 'sofic analyze --json': %w", err)
	}
	if a.Format != sofic.Format {
		return Summary{}, fmt.Errorf(`"format" is %d, not %d; give the output of this version's 'sofic analyze --json'`, a.Format, sofic.Format)
	}
	ctx, cancel := budget.Start(ctx)
	defer cancel()
	c := &checker{ctx: ctx, budget: budget, symbols: map[string]int{}}
	summary, err := c.analysis(&a)
	if c.stopped != nil {
		return Summary{}, c.stopped
	}
	return summary, err
}

// decode reads one JSON value that has no unknown fields, but for the
// paper's tests as printed, which claim nothing.
func decode(data []byte, a *sofic.Analysis) error {
	file := struct {
		*sofic.Analysis
		AsPrinted json.RawMessage `json:"as_printed"`
		Warnings  []string        `json:"warnings"`
	}{Analysis: a}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&file); err != nil {
		return err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return errors.New("something follows the analysis")
	}
	return nil
}

// checker holds one verification. Once it has stopped, every loop ends early
// and whatever is computed is discarded, so that only Analysis need look.
type checker struct {
	ctx     context.Context
	budget  sofic.Budget
	stopped error
	symbols map[string]int
}

// slack allows for the checker's graphs being larger than those of the analysis.
const slack = 4

// within reports whether work may go on with a structure of n states.
func (c *checker) within(n int) bool {
	if c.stopped == nil {
		c.stopped = c.budget.CheckStates(c.ctx, n/slack, "the check")
	}
	return c.stopped == nil
}

// withinWindows is within for a table of n windows.
func (c *checker) withinWindows(n int) bool {
	if c.stopped == nil {
		c.stopped = c.budget.CheckWindows(c.ctx, n/slack, "the check")
	}
	return c.stopped == nil
}

func (c *checker) symbol(name string) int {
	if _, ok := c.symbols[name]; !ok {
		c.symbols[name] = len(c.symbols)
	}
	return c.symbols[name]
}

func (c *checker) word(names []string) []int {
	word := make([]int, len(names))
	for i, name := range names {
		word[i] = c.symbol(name)
	}
	return word
}

func (c *checker) analysis(a *sofic.Analysis) (Summary, error) {
	source, err := c.source(a.Source)
	if err != nil {
		return Summary{}, fmt.Errorf(`"source" is not a network: %w`, err)
	}
	depth := len(source.alphabets)
	if len(a.Layers) != depth || len(a.Pairs) != depth*(depth-1)/2 {
		return Summary{}, fmt.Errorf("the network has %d layers, and the analysis has %d layers and %d pairs", depth, len(a.Layers), len(a.Pairs))
	}
	var layers []*layer
	for k, claim := range a.Layers {
		l := &layer{number: k + 1, alphabet: source.alphabets[k], claim: claim}
		l.dfa = c.automaton(source.joint(k, k))
		if err := c.layer(l); err != nil {
			return Summary{}, fmt.Errorf("layer %d: %w", k+1, err)
		}
		layers = append(layers, l)
	}
	summary, pairs := Summary{Layers: depth}, a.Pairs
	for i, x := range layers {
		for _, y := range layers[i+1:] {
			if err := c.pair(pairs[0], source, x, y); err != nil {
				return Summary{}, fmt.Errorf("layers %d and %d: %w", x.number, y.number, err)
			}
			if pairs[0].Certificate == nil {
				summary.Unknown++
			} else {
				summary.Certificates++
			}
			pairs = pairs[1:]
		}
	}
	return summary, nil
}

// agree compares a claim with the truth as JSON, so that pointers and big numbers compare by value.
func agree(field string, claimed, actual any) error {
	a, errA := json.Marshal(claimed)
	b, errB := json.Marshal(actual)
	if err := errors.Join(errA, errB); err != nil || bytes.Equal(a, b) {
		return err
	}
	return fmt.Errorf("%q is %.200s but should be %.200s", field, a, b)
}
