package graph

import (
	"fmt"
	"slices"

	"github.com/orient/orient/internal/activation"
)

// Activation is the function f of a unit that computes f(gain * z).
type Activation uint8

// The activations. HardTanh clamps to [-1, 1]; its slope at the corners is 0.
const (
	Linear Activation = iota
	Tanh
	HardTanh
)

var activationNames = activation.Names()

// function returns the activation's definition. A value with none is taken as Linear.
func (a Activation) function() activation.Function {
	if int(a) >= len(activation.All) {
		a = Linear
	}
	return activation.All[a]
}

// At returns f(z).
func (a Activation) At(z float64) float64 { return a.function().At(z) }

// slope returns f'(z) from y = f(z), so that z need not be kept.
func (a Activation) slope(y float64) float64 { return a.function().Slope(y) }

func (a Activation) String() string { return name(activationNames, a) }

// MarshalText returns the activation's name.
func (a Activation) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText reads "linear", "tanh" or "hardtanh".
func (a *Activation) UnmarshalText(text []byte) error {
	return parse("activation", activationNames, text, a)
}

func name[E ~uint8](names []string, e E) string {
	if int(e) >= len(names) {
		return fmt.Sprintf("unknown(%d)", uint8(e))
	}
	return names[e]
}

func parse[E ~uint8](what string, names []string, text []byte, e *E) error {
	i := slices.Index(names, string(text))
	if i < 0 {
		return fmt.Errorf("unknown %s %q; choose from %q", what, text, names)
	}
	*e = E(i)
	return nil
}
