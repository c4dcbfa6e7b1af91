package sofic

import (
	"context"
	"errors"
	"fmt"
)

// profile is a layer's figures with what is needed to compute more.
type profile struct {
	Layer
	shift   *Shift
	growth  Growth
	zetaErr error
	stopped error // why the layer is Unknown
}

// appendProfile adds the next layer. In a partial analysis, one that passes the budget is added as unknown.
func appendProfile(ctx context.Context, profiles []*profile, system System, options Options) ([]*profile, error) {
	layer := len(profiles) + 1
	p, err := newProfile(ctx, system, layer, options)
	if options.Partial && errors.Is(err, ErrBudget) {
		unknown := Layer{Layer: layer, Unknown: true, Omitted: []string{"every figure: " + err.Error()}}
		return append(profiles, &profile{Layer: unknown, stopped: err}), nil
	}
	return append(profiles, p), err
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
	if p.Unknown {
		return nil
	}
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
