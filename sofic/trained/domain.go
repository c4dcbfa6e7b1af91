package trained

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/sofic"
	"github.com/orient/orient/sofic/internal/exact"
)

// SplitAlphabet returns the symbols of a list as a user types it, such as "-1, +1".
func SplitAlphabet(text string) []string {
	alphabet := strings.Split(text, ",")
	for i, symbol := range alphabet {
		alphabet[i] = strings.TrimPrefix(strings.TrimSpace(symbol), "+")
	}
	return alphabet
}

// CheckAlphabet reports whether an alphabet is different decimal numbers.
func CheckAlphabet(alphabet []string) error {
	_, err := levels(alphabet)
	return err
}

func levels(alphabet []string) ([]*big.Rat, error) {
	if len(alphabet) == 0 {
		return nil, errors.New("the alphabet is empty; give numbers such as -1,1")
	}
	var values []*big.Rat
	seen := map[string]bool{}
	for _, text := range alphabet {
		value, ok := exact.Decimal(text)
		if !ok {
			return nil, fmt.Errorf("%.40q in the alphabet is not a number such as -1 or 0.25", text)
		}
		if seen[value.String()] {
			return nil, fmt.Errorf("%s is in the alphabet twice; keep one", text)
		}
		seen[value.String()], values = true, append(values, value)
	}
	return values, nil
}

// countWindows returns how many windows there are of a number of inputs, if that is within the budget.
func countWindows(ctx context.Context, symbols, inputs int, budget sofic.Budget) (int, error) {
	windows := int(min(math.Pow(float64(symbols), float64(inputs)), 1<<60))
	what := fmt.Sprintf("a model of %d inputs over %d symbols", inputs, symbols)
	return windows, budget.CheckWindows(ctx, windows, what)
}

// digits writes the symbols of a window, whose number has them for digits with the first input leading.
func digits(symbols []int, window, base int) {
	for i := range slices.Backward(symbols) {
		symbols[i], window = window%base, window/base
	}
}

// domain writes out the domain that the options name. The schema makes a table into its values.
func (o ReduceOptions) domain(ctx context.Context, schema *datasets.Schema) (sofic.Domain, error) {
	if o.Alphabet != nil {
		if schema.Width() > schema.Features() {
			return sofic.Domain{}, errors.New("the model has inputs that mark missing values, " +
				"which no alphabet gives; use `rows` or `box`")
		}
		_, err := countWindows(ctx, len(o.Alphabet), schema.Width(), o.Budget)
		return sofic.Domain{Kind: sofic.OverAlphabet, Alphabet: o.Alphabet}, err
	}
	table := cmp.Or(o.Rows, o.Box)
	x, err := schema.Encode(table)
	if err != nil {
		return sofic.Domain{}, err
	}
	if x.Rows == 0 {
		return sofic.Domain{}, fmt.Errorf("%s has no rows", table.Source)
	}
	rows := slices.Collect(slices.Chunk(x.Data, x.Cols))
	if o.Rows != nil {
		err := o.Budget.CheckWindows(ctx, len(rows), "a proof on every row")
		return sofic.Domain{Kind: sofic.OnRows, Rows: rows}, err
	}
	box := sofic.Domain{Kind: sofic.InBox, Low: slices.Clone(rows[0]), High: slices.Clone(rows[0])}
	box.Gap = cmp.Or(o.Gap, DefaultGap)
	for _, row := range rows {
		for j, v := range row {
			box.Low[j], box.High[j] = min(box.Low[j], v), max(box.High[j], v)
		}
	}
	return box, nil
}
