package sofic

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math/big"
)

// Format is the version of the JSON form of an [Analysis].
const Format = 1

// Options says how much an analysis reports and how hard it tries. A field left
// at zero takes its value from [DefaultOptions].
type Options struct {
	Budget    Budget
	Lengths   int // count words and periodic points up to this length
	Forbidden int // list this many minimal forbidden words at most
	CodeWidth int // search for conjugacies that read this many cells at most
}

// DefaultOptions returns the options that the command uses.
func DefaultOptions() Options {
	return Options{Budget: DefaultBudget(), Lengths: 8, Forbidden: 64, CodeWidth: 8}
}

func (o Options) filled() Options {
	d := DefaultOptions()
	return Options{o.Budget, cmp.Or(o.Lengths, d.Lengths), cmp.Or(o.Forbidden, d.Forbidden), cmp.Or(o.CodeWidth, d.CodeWidth)}
}

// Analysis describes each layer of a system and each pair of layers. Its JSON
// holds everything that package verify needs to check it.
type Analysis struct {
	Format int             `json:"format"`
	Layers []Layer         `json:"layers"`
	Pairs  []Pair          `json:"pairs"`
	Source json.RawMessage `json:"source"` // the system analysed
}

// Layer holds the figures of one layer's shift. Those that do not apply are nil,
// and so are those past the budget, which Omitted names.
type Layer struct {
	Layer         int         `json:"layer"`
	Entropy       *float64    `json:"entropy"`            // in natural logarithms; nil for an empty shift
	Polynomial    *Polynomial `json:"entropy_polynomial"` // its largest real root is exp(Entropy)
	Words         []*big.Int  `json:"words"`              // Words[n-1] counts those of length n
	Periodic      []*big.Int  `json:"periodic"`           // Periodic[n-1] counts the points fixed by n shifts
	Zeta          *Zeta       `json:"zeta"`
	Period        *int        `json:"period"` // the greatest common divisor of the periods of all points
	StrictlySofic bool        `json:"strictly_sofic"`
	Memory        *int        `json:"memory"` // of a shift of finite type
	Forbidden     *Forbidden  `json:"forbidden"`
	Irreducible   bool        `json:"irreducible"`
	Mixing        bool        `json:"mixing"`
	FischerStates *int        `json:"fischer_states"` // of an irreducible shift
	Graph         Graph       `json:"graph"`          // see [Shift.Cover]
	Omitted       []string    `json:"omitted,omitempty"`
}

// Forbidden lists the first minimal forbidden words of a shift.
type Forbidden struct {
	Words    []Word `json:"words"`
	Complete bool   `json:"complete"`
}

// Analyze describes every layer of a system and decides every pair. Past the
// budget a verdict is [Unknown], and a zeta function, polynomial or list of
// forbidden words is omitted; for any other figure it returns an error.
func Analyze(ctx context.Context, system System, options Options) (*Analysis, error) {
	ctx, cancel := options.Budget.Start(ctx)
	defer cancel()
	options = options.filled()
	if system.Depth() == 0 {
		return nil, errors.New("the network has no layers; give it at least one")
	}
	if err := options.Budget.CheckStates(ctx, system.Depth()*system.Depth()/2, "a verdict for each pair of layers"); err != nil {
		return nil, err
	}
	var profiles []*profile
	for layer := 1; layer <= system.Depth(); layer++ {
		p, err := newProfile(ctx, system, layer, options)
		if err != nil {
			return nil, err
		}
		profiles = append(profiles, p)
	}
	source, err := json.Marshal(system)
	if err != nil {
		return nil, err
	}
	var comparisons []*comparison
	for i, x := range profiles {
		for _, y := range profiles[i+1:] {
			c := &comparison{system: system, options: options, x: x, y: y}
			if err := c.byInvariants(ctx); err != nil {
				return nil, err
			}
			comparisons = append(comparisons, c)
		}
	}
	analysis := &Analysis{Format: Format, Pairs: make([]Pair, len(comparisons)), Source: source}
	for _, p := range profiles {
		if err := p.complete(ctx, options); err != nil {
			return nil, err
		}
		analysis.Layers = append(analysis.Layers, p.Layer)
	}
	for i, c := range comparisons { // searches come last, as they may use all the time that is left
		if analysis.Pairs[i], err = c.conclude(ctx); err != nil {
			return nil, err
		}
	}
	return analysis, nil
}
