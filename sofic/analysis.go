package sofic

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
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
	var profiles []*profile
	for layer := 1; layer <= system.Depth(); layer++ {
		p, err := newProfile(ctx, system, layer, options)
		if err != nil {
			return nil, err
		}
		profiles = append(profiles, p)
	}
	if err := options.Budget.CheckStates(ctx, len(profiles)*len(profiles)/2, "a verdict for each pair of layers"); err != nil {
		return nil, err
	}
	source, err := json.Marshal(system)
	if err != nil {
		return nil, err
	}
	analysis := &Analysis{Format: Format, Pairs: []Pair{}, Source: source}
	for i, x := range profiles {
		for _, y := range profiles[i+1:] {
			pair, err := (&comparison{system: system, options: options, x: x, y: y}).decide(ctx)
			if err != nil {
				return nil, err
			}
			analysis.Pairs = append(analysis.Pairs, pair)
		}
	}
	for _, p := range profiles {
		if err := p.complete(ctx, options); err != nil {
			return nil, err
		}
		analysis.Layers = append(analysis.Layers, p.Layer)
	}
	return analysis, nil
}

// profile is a layer's figures with what is needed to compute more.
type profile struct {
	Layer
	shift   *Shift
	growth  Growth
	zetaErr error
}

// newProfile computes the figures that every analysis must have.
func newProfile(ctx context.Context, system System, layer int, options Options) (p *profile, err error) {
	p = &profile{Layer: Layer{Layer: layer}}
	stack, err := system.Project(ctx, options.Budget, layer)
	if err != nil {
		return nil, err
	}
	if p.shift, err = New(ctx, stack.Graph(1), options.Budget); err == nil {
		err = p.measure(ctx, options.Lengths)
	}
	if err != nil {
		return nil, fmt.Errorf("layer %d: %w", layer, err)
	}
	return p, nil
}

func (p *profile) measure(ctx context.Context, lengths int) (err error) {
	x := p.shift
	if p.Graph, p.Irreducible, err = x.Cover(ctx); err != nil {
		return err
	}
	if p.Irreducible {
		p.FischerStates, p.Mixing = new(p.Graph.States), p.Graph.period() == 1
	}
	memory, finite, err := x.Memory(ctx)
	if err != nil {
		return err
	}
	if p.StrictlySofic = !finite; finite {
		p.Memory = &memory
	}
	if p.Words, err = x.Words(ctx, lengths); err != nil {
		return err
	}
	if p.Periodic, err = x.Periodic(ctx, lengths); err != nil {
		return err
	}
	if p.growth, err = x.Growth(ctx); err == nil && !x.Empty() {
		p.Entropy = new(p.growth.Entropy())
	}
	return err
}

func (p *profile) zeta(ctx context.Context) (*Zeta, error) {
	if p.Zeta == nil && p.zetaErr == nil {
		var z Zeta
		if z, p.zetaErr = p.shift.Zeta(ctx); p.zetaErr == nil {
			p.Zeta = &z
		}
	}
	return p.Zeta, p.zetaErr
}

// complete adds the figures that may be omitted.
func (p *profile) complete(ctx context.Context, options Options) error {
	words, complete, forbiddenErr := p.shift.Forbidden(ctx, options.Forbidden)
	if forbiddenErr == nil {
		p.Forbidden = &Forbidden{words, complete}
	}
	polynomial, polynomialErr := p.shift.GrowthPolynomial(ctx)
	if polynomialErr == nil && !p.shift.Empty() {
		p.Polynomial = &polynomial
	}
	zeta, zetaErr := p.zeta(ctx)
	if zetaErr == nil && !p.shift.Empty() {
		p.Period = new(zeta.Period())
	}
	names := []string{"forbidden words", "entropy polynomial", "zeta function and period"}
	for i, err := range []error{forbiddenErr, polynomialErr, zetaErr} {
		if errors.Is(err, ErrBudget) {
			p.Omitted = append(p.Omitted, names[i]+": "+err.Error())
		} else if err != nil {
			return err
		}
	}
	return nil
}
