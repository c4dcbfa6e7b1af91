package verify

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/orient/orient/internal/progress"
	"github.com/orient/orient/sofic"
)

// Summary counts what was checked.
type Summary struct {
	Layers       int `json:"layers"`
	Certificates int `json:"certificates"`
	Unknown      int `json:"unknown"` // pairs that claim no verdict
}

// Result is the outcome of [Check]. Exactly one of Valid, Wrong and Unchecked is true.
type Result struct {
	Valid bool `json:"valid"`
	Summary
	Wrong     bool `json:"wrong"`     // a claim is false, or is not well formed
	Unchecked bool `json:"unchecked"` // the file proves nothing, or a claim was too large to check and may be true
	// Claim says what a valid reduction has been shown to keep. It is empty for an analysis.
	Claim string `json:"claim,omitempty"`
}

// errNoClaim is wrapped by the error for a file that has nothing to check.
var errNoClaim = errors.New("it holds no proof")

// Check checks the JSON of an analysis, or of the reduction of a cellular network or of a model.
// Unless the result is Valid, the error names the first claim that does not hold or could not be checked.
func Check(ctx context.Context, data []byte, budget sofic.Budget) (Result, error) {
	var kind struct {
		Domain json.RawMessage `json:"domain"`
		Before json.RawMessage `json:"layers_before"`
	}
	// A file that is no JSON object is taken for an analysis, and refused as one.
	_ = json.Unmarshal(data, &kind)
	read := (*checker).readAnalysis
	if kind.Domain != nil {
		read = (*checker).readModelReduction
	} else if kind.Before != nil {
		read = (*checker).readNetworkReduction
	}
	result, err := run(ctx, data, budget, read)
	switch {
	case err == nil:
		result.Valid = true
		return result, nil
	case errors.Is(err, sofic.ErrBudget), errors.Is(err, errNoClaim), ctx.Err() != nil:
		return Result{Unchecked: true}, err
	}
	return Result{Wrong: true}, err
}

// Analysis checks the JSON of a [sofic.Analysis], and returns an error naming
// the first claim that does not hold. If the error wraps [sofic.ErrBudget], the
// claim was too large to check and may be true.
func Analysis(ctx context.Context, data []byte, budget sofic.Budget) (Summary, error) {
	result, err := run(ctx, data, budget, (*checker).readAnalysis)
	return result.Summary, err
}

func run(ctx context.Context, data []byte, budget sofic.Budget, read func(*checker, []byte) (Result, error)) (
	Result, error,
) {
	ctx, cancel := budget.Start(ctx)
	defer cancel()
	phase := progress.Begin(ctx, "checking", 0)
	defer phase.End()
	c := &checker{ctx: ctx, budget: budget, symbols: map[string]int{}}
	result, err := read(c, data)
	if c.stopped != nil || err != nil {
		return Result{}, cmp.Or(c.stopped, err)
	}
	return result, nil
}

// decode reads one JSON value that has no unknown fields, since a field that is not read is not checked.
func decode(data []byte, file any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(file)
	if err == nil {
		_, err = decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		}
		err = errors.New("something follows the result")
	}
	return fmt.Errorf("%w, as this is not the output of 'sofic analyze' or 'sofic reduce' with `json`: %w",
		errNoClaim, err)
}

func (c *checker) readAnalysis(data []byte) (Result, error) {
	var file struct {
		sofic.Analysis
		// These claim nothing.
		AsPrinted json.RawMessage `json:"as_printed"`
		Advice    []string        `json:"advice"`
		Warnings  []string        `json:"warnings"`
	}
	if err := decode(data, &file); err != nil {
		return Result{}, err
	}
	if file.Format != sofic.Format {
		return Result{}, fmt.Errorf(`%w that this version reads, as "format" is %d, not %d; `+
			"give the output of this version's 'sofic analyze'", errNoClaim, file.Format, sofic.Format)
	}
	summary, err := c.analysis(&file.Analysis)
	return Result{Summary: summary}, err
}

// checker holds one verification. Once it has stopped, every loop ends early
// and whatever is computed is discarded, so that only run need look.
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
	var summary Summary
	for k, claim := range a.Layers {
		l := &layer{number: k + 1, alphabet: source.alphabets[k], claim: claim}
		if !claim.Unknown {
			l.dfa = c.automaton(source.joint(k, k))
			summary.Layers++
		}
		if err := c.layer(l); err != nil {
			return Summary{}, fmt.Errorf("layer %d: %w", k+1, err)
		}
		layers = append(layers, l)
	}
	if summary.Layers == 0 {
		return Summary{}, fmt.Errorf("%w, as every layer is unknown", errNoClaim)
	}
	pairs := a.Pairs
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
