package trained

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph/cpu"
	"github.com/orient/orient/internal/progress"
	"github.com/orient/orient/internal/setting"
	"github.com/orient/orient/models"
	"github.com/orient/orient/sofic"
)

// DefaultGap is the gap of a proof on a box, unless one is given. Under a softmax, it is odds of 7.4 to 1.
const DefaultGap = 2

// ReduceOptions says where a smaller network must equal the original. Exactly one of Alphabet, Rows and Box is set.
type ReduceOptions struct {
	Alphabet []string          // on every window over these decimal numbers, in the data's units
	Rows     *datasets.Dataset // on these rows
	Box      *datasets.Dataset // at every real input within the ranges of these rows, where the original wins by Gap
	Gap      float64           // 0 means DefaultGap

	Test   *datasets.Dataset // rows on which to count disagreements, or nil
	Budget sofic.Budget
}

// Check reports whether the options name one domain.
func (o ReduceOptions) Check() error {
	domains := 0
	for _, given := range []bool{o.Alphabet != nil, o.Rows != nil, o.Box != nil} {
		if given {
			domains++
		}
	}
	switch {
	case domains != 1:
		return setting.Errorf("this is a model, which is reduced on a domain; give exactly one of `alphabet`, " +
			"`rows` and `box`")
	case o.Alphabet != nil && CheckAlphabet(o.Alphabet) != nil:
		return setting.Errorf("`alphabet`: %v", CheckAlphabet(o.Alphabet))
	case o.Gap == 0:
		return nil
	case o.Box == nil:
		return setting.Errorf("`gap` is for `box`; on a finite domain the proof covers every point")
	}
	return setting.Check("gap", o.Gap)
}

func (o ReduceOptions) kind() sofic.DomainKind {
	switch {
	case o.Alphabet != nil:
		return sofic.OverAlphabet
	case o.Rows != nil:
		return sofic.OnRows
	}
	return sofic.InBox
}

// Reduction is the outcome of [Reduce]. Its JSON holds all that package verify needs to check it.
type Reduction struct {
	Before             int    `json:"layers_before"` // the last layer included
	After              int    `json:"layers_after"`
	Reason             string `json:"reason"`
	ArchitectureBefore string `json:"architecture_before"`
	ArchitectureAfter  string `json:"architecture_after"`

	// Certified is whether a smaller network was found and proved. If not, Claim and Limits are empty.
	Certified bool   `json:"certified"`
	Claim     string `json:"claim"`  // what is proved
	Limits    string `json:"limits"` // and what is not
	// Covered estimates, from random points, the share of a box in which the original wins by the gap.
	Covered *float64 `json:"covered"`

	TestRows         *int     `json:"test_rows"`
	TestDisagreeing  *int     `json:"test_disagreeing_rows"` // those to which the two networks give different classes
	TestDisagreement *float64 `json:"test_disagreement"`     // the same, as a fraction
	Warnings         []string `json:"warnings"`

	Domain   sofic.Domain `json:"domain"`
	Networks *Networks    `json:"networks"` // nil unless certified

	Model *models.Classifier `json:"-"` // the smaller network; nil unless certified
}

// Networks is the two networks of a proof, with the preprocessing and the classes that they share.
type Networks struct {
	Shift    []float32 `json:"shift"`
	Scale    []float32 `json:"scale"`
	Classes  []string  `json:"classes"`
	Original []Dense   `json:"original"`
	Reduced  []Dense   `json:"reduced"`
}

// Reduce looks for a network with fewer layers, or else fewer units, and proves that it gives the same class as
// a piecewise-linear classifier throughout a domain. It keeps the first layers, as few as it can, and replaces all
// above them by one linear layer. A search that fails or passes the budget is no error: it is not Certified.
func Reduce(ctx context.Context, c *models.Classifier, options ReduceOptions) (*Reduction, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	original, err := piecewiseLinear(c)
	if err != nil {
		return nil, err
	}
	if err := checkColumns(c.Schema, options.kind()); err != nil {
		return nil, err
	}
	toValues, frame := splitSchema(c.Schema)
	domain, err := options.domain(ctx, toValues)
	if err != nil {
		return nil, err
	}
	var tested []int32 // made first, so that a bad test file is refused before the search
	if options.Test != nil {
		tested, err = c.Predict(ctx, cpu.Backend{}, options.Test)
		if err != nil {
			return nil, err
		}
	}
	r := &Reduction{Before: len(original), Domain: domain}
	ctx, warnings := progress.Collect(ctx)
	defer func() { r.Warnings = warnings.List() }()
	r.ArchitectureBefore = c.Network.Architecture().String()
	r.After, r.ArchitectureAfter = r.Before, r.ArchitectureBefore

	s := &search{model: c, frame: frame, original: original, budget: options.Budget, result: r}
	reduced, err := s.run(ctx)
	if err != nil {
		return nil, err
	}
	r.Reason = strings.Join(s.reasons, "; ")
	if reduced == nil {
		if s.stopped {
			progress.Warnf(ctx, "unproved: the search passed its budget, so a smaller network may yet exist")
		}
		return r, nil
	}
	r.Model = &models.Classifier{Schema: c.Schema, Network: &models.Network{Layers: reduced}}
	r.After, r.ArchitectureAfter = len(reduced), r.Model.Network.Architecture().String()
	r.Certified, r.Claim, r.Limits = true, domain.Kind.Claim(), domain.Kind.Limits()
	r.Networks = &Networks{frame.Shift, frame.Scale, c.Schema.Classes, written(original), written(reduced)}
	if len(tested) > 0 {
		err = r.test(ctx, options.Test, tested)
	}
	return r, errors.Join(err, r.Model.Validate())
}

// test counts the rows on which the smaller network does not predict what the original did.
func (r *Reduction) test(ctx context.Context, rows *datasets.Dataset, before []int32) error {
	after, err := r.Model.Predict(ctx, cpu.Backend{}, rows)
	if err != nil {
		return fmt.Errorf("testing the smaller network: %w", err)
	}
	differing := 0
	for i := range before {
		if before[i] != after[i] {
			differing++
		}
	}
	r.TestRows, r.TestDisagreeing = new(len(before)), &differing
	r.TestDisagreement = new(float64(differing) / float64(len(before)))
	return nil
}
