package verify

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/orient/orient/sofic"
)

// modelReduction is the result of reducing a trained network.
type modelReduction struct {
	Before             int          `json:"layers_before"`
	After              int          `json:"layers_after"`
	ArchitectureBefore string       `json:"architecture_before"`
	ArchitectureAfter  string       `json:"architecture_after"`
	Certified          bool         `json:"certified"`
	Claim              string       `json:"claim"`
	Limits             string       `json:"limits"`
	Domain             sofic.Domain `json:"domain"`
	Networks           *networks    `json:"networks"`

	// These are not checked.
	Reason           string   `json:"reason"`
	Covered          *float64 `json:"covered"`
	TestRows         *int     `json:"test_rows"`
	TestDisagreeing  *int     `json:"test_disagreeing_rows"`
	TestDisagreement *float64 `json:"test_disagreement"`
	Warnings         []string `json:"warnings"`
	Run              any      `json:"run"`
}

// networks is two classifiers of the same inputs.
type networks struct {
	scaling
	Classes           []string
	Original, Reduced []denseLayer
}

func (c *checker) readModelReduction(data []byte) (Result, error) {
	var file modelReduction
	if err := decode(data, &file); err != nil {
		return Result{}, err
	}
	if !file.Certified {
		return Result{}, fmt.Errorf("%w, as the reduction is not certified", errNoClaim)
	}
	n, domain := file.Networks, file.Domain
	if n == nil {
		return Result{}, errors.New(`it is certified, and "networks" is missing`)
	}
	inputs, classes := len(n.Shift), len(n.Classes)
	if err := cmp.Or(n.check(), fits(n.Original, inputs, classes), fits(n.Reduced, inputs, classes)); err != nil {
		return Result{}, fmt.Errorf(`"networks": %w`, err)
	}
	err := cmp.Or(
		agree("layers_before", file.Before, len(n.Original)),
		agree("layers_after", file.After, len(n.Reduced)),
		agree("architecture_before", file.ArchitectureBefore, architecture(n.Original)),
		agree("architecture_after", file.ArchitectureAfter, architecture(n.Reduced)),
		agree("claim", file.Claim, domain.Kind.Claim()),
		agree("limits", file.Limits, domain.Kind.Limits()))
	if err != nil {
		return Result{}, err
	}
	checked := sofic.Domain{Kind: domain.Kind} // so that no field of another kind can ride along
	switch domain.Kind {
	case sofic.OverAlphabet:
		checked.Alphabet, err = domain.Alphabet, c.sameOverAlphabet(n, domain.Alphabet)
	case sofic.OnRows:
		checked.Rows, err = domain.Rows, c.sameOnRows(n, domain.Rows)
	case sofic.InBox:
		checked.Low, checked.High, checked.Gap = domain.Low, domain.High, domain.Gap
		err = c.sameInBox(n, checked)
	default:
		err = fmt.Errorf("there is no kind of domain %.40q", domain.Kind)
	}
	result := Result{Summary: Summary{Layers: file.Before, Certificates: 1}, Claim: file.Claim}
	return result, cmp.Or(err, agree("domain", domain, checked))
}

func architecture(layers []denseLayer) string {
	widths := []string{fmt.Sprint(len(layers[0].Weight[0]))}
	for _, l := range layers {
		widths = append(widths, fmt.Sprint(len(l.Bias)))
	}
	return strings.Join(widths, "-")
}

// comparer returns a function that runs both networks exactly on inputs that are multiplied by unit. Its error
// says that the classes differ, though the original's wins by the gap.
func (c *checker) comparer(n *networks, unit *big.Int, gap float64) func(x []*big.Int) error {
	original, reduced := c.wholeLayers(n.Original, unit), c.wholeLayers(n.Reduced, unit)
	least := new(big.Rat).SetFloat64(gap)
	least.Mul(least, new(big.Rat).SetInt(original[len(original)-1].one))
	return func(x []*big.Int) error {
		if !c.within(0) {
			return c.stopped
		}
		before := scores(original, x)
		was, is := firstBest(before), firstBest(scores(reduced, x))
		if was == is {
			return nil
		}
		for class, score := range before {
			lead := new(big.Rat).SetInt(new(big.Int).Sub(before[was], score))
			if class != was && lead.Cmp(least) < 0 {
				return nil
			}
		}
		return fmt.Errorf("the original gives %.40q and the reduced network %.40q", n.Classes[was], n.Classes[is])
	}
}

func (c *checker) sameOverAlphabet(n *networks, alphabet []string) error {
	inputs, unit, err := c.wholeAlphabet(n.scaling, alphabet)
	if err != nil {
		return err
	}
	width := len(n.Shift)
	if !c.withinWindows(int(min(math.Pow(float64(len(alphabet)), float64(width)), 1<<60))) {
		return c.stopped
	}
	compare := c.comparer(n, unit, 0)
	x, window := make([]*big.Int, width), make([]string, width)
	var fill func(cell int) error
	fill = func(cell int) error {
		if cell == width {
			return located(compare(x), "on the window", window)
		}
		for s, symbol := range alphabet {
			x[cell], window[cell] = inputs[s][cell], symbol
			if err := fill(cell + 1); err != nil {
				return err
			}
		}
		return nil
	}
	return fill(0)
}

func (c *checker) sameOnRows(n *networks, rows [][]float32) error {
	if len(rows) == 0 || slices.ContainsFunc(rows, func(row []float32) bool { return len(row) != len(n.Shift) }) {
		return errors.New(`"rows" needs at least one row, with a number for each input`)
	}
	if !c.withinWindows(len(rows)) {
		return c.stopped
	}
	return c.sameAt(n, rows, 0)
}

// sameAt compares the networks exactly at some points in the data's units.
func (c *checker) sameAt(n *networks, points [][]float32, gap float64) error {
	values := make([][]*big.Rat, len(points))
	for i, point := range points {
		for _, v := range point {
			values[i] = append(values[i], exactly(v))
		}
	}
	inputs, unit := c.wholeInputs(n.scaling, values)
	compare := c.comparer(n, unit, gap)
	for i, x := range inputs {
		if err := located(compare(x), "at", points[i]); err != nil {
			return err
		}
	}
	return nil
}

// located adds to an error, if there is one, the input at which it was found.
func located(err error, preposition string, input any) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %.200s, %w", preposition, fmt.Sprint(input), err)
}
