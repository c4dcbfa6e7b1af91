package trained

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"

	"github.com/orient/orient/graph"
	"github.com/orient/orient/models"
	"github.com/orient/orient/sofic"
	"github.com/orient/orient/sofic/internal/exact"
)

// Sliding is a classifier slid along every stream over an alphabet, one cell at
// a time. It is a [sofic.System]. A hidden layer's symbol has a character for
// each unit: - if it is at or below -1, + if at or above 1, and 0 between. The
// last layer's symbol is the predicted class.
type Sliding struct {
	stack  *sofic.Stack
	source source
}

// source is the network as an analysis stores it.
type source struct {
	Alphabet []string  `json:"alphabet"`
	Shift    []float32 `json:"shift"`
	Scale    []float32 `json:"scale"`
	Classes  []string  `json:"classes"`
	Dense    []dense   `json:"dense"`
}

type dense struct {
	Weight     [][]float32      `json:"weight"`
	Bias       []float32        `json:"bias"`
	Gain       float32          `json:"gain"`
	Activation graph.Activation `json:"activation"`
}

// Depth is the number of layers.
func (s *Sliding) Depth() int { return s.stack.Depth() }

// Project presents the given layers together.
func (s *Sliding) Project(ctx context.Context, budget sofic.Budget, layers ...int) (*sofic.Stack, error) {
	return s.stack.Project(ctx, budget, layers...)
}

// MarshalJSON writes the weights and the alphabet.
func (s *Sliding) MarshalJSON() ([]byte, error) { return json.Marshal(s.source) }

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

// weightsPerState is how many exact weights take the memory of one state.
const weightsPerState = 4

// Slide evaluates a classifier exactly on every window over an alphabet of
// decimal numbers, which are in the data's units.
func Slide(ctx context.Context, c *models.Classifier, alphabet []string, budget sofic.Budget) (*Sliding, error) {
	values, err := levels(alphabet)
	if err != nil {
		return nil, err
	}
	src, err := describe(c, alphabet)
	if err != nil {
		return nil, err
	}
	ctx, cancel := budget.Start(ctx)
	defer cancel()
	q, n := len(alphabet), len(src.Shift)
	windows := int(min(math.Pow(float64(q), float64(n)), 1<<60))
	if err := budget.CheckWindows(ctx, windows, fmt.Sprintf("a model of %d inputs over %d symbols", n, q)); err != nil {
		return nil, err
	}
	weights := c.Network.Architecture().Weights()
	if err := budget.CheckStates(ctx, weights/weightsPerState, fmt.Sprintf("holding %d weights exactly", weights)); err != nil {
		return nil, err
	}
	network, depth, text := newIntegerNetwork(src, values), len(src.Dense), 0
	stack, numbers := &sofic.Stack{Tracks: make([]sofic.Track, depth), States: windows / q}, make([]map[string]int, depth-1)
	for k := range numbers {
		numbers[k] = map[string]int{}
	}
	for window := range windows { // in base q, the first input leading
		regions, class := network.evaluate(window)
		column := make([]int, 0, depth)
		for k, symbol := range regions {
			if _, ok := numbers[k][symbol]; !ok {
				numbers[k][symbol], text = len(numbers[k]), text+len(symbol)
			}
			column = append(column, numbers[k][symbol])
		}
		stack.Columns = append(stack.Columns, append(column, class))
		stack.Edges = append(stack.Edges, sofic.Edge{From: window / q, To: window % stack.States, Label: window})
		if err := budget.CheckWindows(ctx, text/256, "naming the states of the hidden layers"); err != nil {
			return nil, err
		}
	}
	for k, number := range numbers {
		stack.Tracks[k].Alphabet = slices.SortedFunc(maps.Keys(number), func(a, b string) int { return number[a] - number[b] })
	}
	stack.Tracks[depth-1].Alphabet = src.Classes
	return &Sliding{stack, src}, nil
}

func describe(c *models.Classifier, alphabet []string) (source, error) {
	if err := c.Validate(); err != nil {
		return source{}, err
	}
	for _, column := range c.Schema.Columns {
		if column.Categories != nil {
			return source{}, fmt.Errorf("column %q is text, and only a model of numbers can slide along a stream; train with --ignore for it", column.Name)
		}
	}
	src := source{Alphabet: alphabet, Shift: c.Schema.Shift, Scale: c.Schema.Scale, Classes: c.Schema.Classes}
	for k, layer := range c.Network.Layers {
		d := dense{slices.Collect(slices.Chunk(layer.Weight.Data, layer.Weight.Cols)), layer.Bias, layer.Gain, layer.Activation}
		if layer.Activation == graph.Tanh {
			if k < len(c.Network.Layers)-1 {
				return source{}, fmt.Errorf("layer %d uses tanh, which never saturates, so its states have no exact symbols; "+
					"train the model with --activation hardtanh", k+1)
			}
			d.Activation = graph.Linear // tanh keeps the order of the scores
		}
		src.Dense = append(src.Dense, d)
	}
	return src, nil
}
