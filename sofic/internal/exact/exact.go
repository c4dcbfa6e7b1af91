// Package exact reads decimal numbers without rounding, and clears their denominators.
package exact

import (
	"math/big"
	"regexp"
)

var decimal = regexp.MustCompile(`^-?(0|[1-9]\d{0,999})(\.\d{1,1000})?([eE][-+]?\d{1,3})?$`)

// Decimal reads a JSON number of at most 1000 digits on either side of the point, and 3 in the exponent.
func Decimal(text string) (*big.Rat, bool) {
	if !decimal.MatchString(text) {
		return nil, false
	}
	return new(big.Rat).SetString(text)
}

// Integers returns the numbers times their least common denominator, and that denominator.
func Integers(numbers []*big.Rat) (scaled []*big.Int, denominator *big.Int) {
	denominator = big.NewInt(1)
	for _, x := range numbers {
		shared := new(big.Int).GCD(nil, nil, denominator, x.Denom())
		denominator.Mul(denominator, shared.Quo(x.Denom(), shared))
	}
	scaled = make([]*big.Int, len(numbers))
	for i, x := range numbers {
		scaled[i] = new(big.Int).Quo(denominator, x.Denom())
		scaled[i].Mul(scaled[i], x.Num())
	}
	return scaled, denominator
}
