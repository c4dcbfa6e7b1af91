package cellular

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/orient/orient/sofic"
)

// Reduction is the outcome of [Reduce].
type Reduction struct {
	Before int    `json:"layers_before"`
	After  int    `json:"layers_after"`
	Reason string `json:"reason"`
	// Minimal is whether it is proved that no network within the radius is shallower still.
	Minimal bool     `json:"minimal"`
	Network *Network `json:"network"` // nil if no layer was removed
}

// Reduce looks for a shallower network with exactly the same output shift, whose
// new templates have offsets within maxRadius. It decides whether one layer is
// enough. If not, it deletes runs of layers, or merges them into one, while it can.
// Past the budget it returns what it has, or an error if that is nothing.
func Reduce(ctx context.Context, n *Network, maxRadius int, budget sofic.Budget) (*Reduction, error) {
	if maxRadius < 0 || maxRadius > farthest {
		return nil, fmt.Errorf("the radius cannot be %d; keep it between 0 and %d", maxRadius, farthest)
	}
	timed, cancel := budget.Start(ctx)
	defer cancel()
	output, err := sofic.LayerShift(timed, n, n.Depth(), budget)
	if err != nil {
		return nil, err
	}
	if n.Depth() == 1 {
		return &Reduction{Before: 1, After: 1, Minimal: true, Reason: "the network has only one layer"}, nil
	}
	r := &reducer{output: output, maxRadius: maxRadius, budget: budget}
	result, err := r.reduce(timed, n)
	if err != nil {
		return nil, err
	}
	if result.Network == nil {
		if r.stopped != nil {
			return nil, r.stopped
		}
		return result, nil
	}
	checking, cancel := budget.Start(ctx) // a search that used all the time still has its result checked
	defer cancel()
	if err := r.check(checking, result.Network); err != nil {
		return nil, err
	}
	return result, nil
}

type reducer struct {
	output    *sofic.Shift
	maxRadius int
	budget    sofic.Budget
	stopped   error // the first search to pass the budget
}

// tolerate notes an error of budget, so that other searches can go on, and returns any other.
func (r *reducer) tolerate(err error) error {
	if !errors.Is(err, sofic.ErrBudget) {
		return err
	}
	if r.stopped == nil {
		r.stopped = err
	}
	return nil
}

func (r *reducer) reduce(ctx context.Context, n *Network) (*Reduction, error) {
	result := &Reduction{Before: n.Depth(), After: n.Depth()}
	single, whyNot, err := r.single(ctx, n)
	if err := r.tolerate(err); err != nil {
		return nil, err
	}
	if single != nil {
		result.After, result.Minimal, result.Network = 1, true, &Network{Layers: []Layer{*single}}
		result.Reason = "one layer has the same output shift"
		return result, nil
	}
	var reasons []string
	for len(n.Layers) > 1 {
		shallower, how, err := r.step(ctx, n)
		if err != nil {
			return nil, err
		}
		if shallower == nil {
			break
		}
		if result.Network != nil {
			how = "then, counting again, " + how
		}
		n, result.Network, result.After, reasons = shallower, shallower, shallower.Depth(), append(reasons, how)
	}
	result.Minimal = result.After == 1 || result.After == 2 && whyNot != ""
	if result.After > 1 && whyNot != "" {
		reasons = append(reasons, whyNot)
	}
	switch {
	case result.Minimal:
	case r.stopped != nil:
		reasons = append(reasons, "whether more can go is unknown: "+r.stopped.Error())
	case len(n.Layers) == 0:
		reasons = append(reasons, "patterns of all layers at once have no separate layers to merge")
	default:
		reasons = append(reasons, fmt.Sprintf("no run of the %d layers can be deleted, or merged into one of radius %d or less, "+
			"though an unrelated network might be shallower", result.After, r.maxRadius))
	}
	result.Reason = strings.Join(reasons, "; ")
	return result, nil
}

// single returns one layer with the output shift, or says why there is none.
func (r *reducer) single(ctx context.Context, n sofic.System) (layer *Layer, whyNot string, err error) {
	memory, finite, err := r.output.Memory(ctx)
	switch {
	case err != nil:
		return nil, "", err
	case !finite:
		return nil, "the output is strictly sofic, and one layer of any radius gives a shift of finite type", nil
	case (memory+1)/2 > r.maxRadius:
		return nil, fmt.Sprintf("the output has a minimal forbidden word of %d cells, so one layer needs a radius of at least %d", memory+1, (memory+1)/2), nil
	}
	if layer, err = r.merge(ctx, n, nil, 1, n.Depth()); layer != nil || err != nil {
		return layer, "", err
	}
	return nil, fmt.Sprintf("no single layer of radius %d or less has this output: the linear inequalities on its template have no solution", r.maxRadius), nil
}

func (r *reducer) sameOutput(ctx context.Context, n *Network) (bool, error) {
	output, err := sofic.LayerShift(ctx, n, n.Depth(), r.budget)
	return err == nil && output.Equal(r.output), err
}

// check reads the network back from its file and compares minimal automata.
func (r *reducer) check(ctx context.Context, n *Network) error {
	var file bytes.Buffer
	if err := n.Write(&file); err != nil {
		return err
	}
	read, err := Parse(file.Bytes())
	if err != nil {
		return err
	}
	same, err := r.sameOutput(ctx, read)
	if err == nil && !same {
		return errors.New("the reduced network failed its check, which is a fault in this program; please report the network")
	}
	return err
}
