package cellular

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/orient/orient/sofic"
)

// reducer is one search for a shallower network.
type reducer struct {
	goal      goal
	lowest    int // the first layer that may change
	maxRadius int
	budget    sofic.Budget
	stopped   error // the first search to pass the budget
}

func newReducer(g goal, maxRadius int, budget sofic.Budget) *reducer {
	return &reducer{goal: g, lowest: 1, maxRadius: maxRadius, budget: budget}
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

// descend takes steps for as long as one removes a layer. whyNot, unless empty, proves that one layer is too few.
func (r *reducer) descend(ctx context.Context, n *Network, whyNot string) (*Reduction, error) {
	result := &Reduction{Before: n.Depth(), After: n.Depth()}
	if n.Depth() == 1 {
		result.Minimal, result.Reason = true, "the network has only one layer"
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
	if result.Network == nil && r.stopped != nil {
		return nil, r.stopped
	}
	if r.lowest > 1 && len(n.Layers) == 2 && r.stopped == nil { // the last step tried layer 1 alone
		whyNot = "layer 1 alone does not compute the same map"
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
	case r.lowest > 1:
		reasons = append(reasons, fmt.Sprintf("no run of the %d layers can be deleted, "+
			"or merged into one of radius %d or less, without changing the map", result.After, r.maxRadius))
	default:
		reasons = append(reasons, fmt.Sprintf("no run of the %d layers can be deleted, "+
			"or merged into one of radius %d or less, "+
			"though an unrelated network might be shallower", result.After, r.maxRadius))
	}
	result.Reason = strings.Join(reasons, "; ")
	return result, nil
}

// single returns one layer with the output shift, or says why there is none.
func (r *reducer) single(ctx context.Context, n sofic.System, output *sofic.Shift) (
	layer *Layer, whyNot string, err error,
) {
	memory, finite, err := output.Memory(ctx)
	switch {
	case err != nil:
		return nil, "", err
	case !finite:
		return nil, "the output is strictly sofic, and one layer of any radius gives a shift of finite type", nil
	case (memory+1)/2 > r.maxRadius:
		return nil, fmt.Sprintf("the output has a minimal forbidden word of %d cells, "+
			"so one layer needs a radius of at least %d", memory+1, (memory+1)/2), nil
	}
	layer, err = r.merge(ctx, n, nil, 1, n.Depth())
	if layer != nil || err != nil {
		return layer, "", err
	}
	return nil, fmt.Sprintf("no single layer of radius %d or less has this output: "+
		"the linear inequalities on its template have no solution", r.maxRadius), nil
}

func (r *reducer) meetsGoal(ctx context.Context, n *Network) (bool, error) {
	kept, trial, err := r.goal.beside(ctx, n)
	if err != nil {
		return false, err
	}
	shift, err := sofic.New(ctx, trial, r.budget)
	return err == nil && shift.Equal(kept), err
}

// check reads a result, if there is one, back from its file and compares minimal automata.
// It has a clock of its own, so that a search that used all the time still has its result checked.
func (r *reducer) check(ctx context.Context, n *Network) error {
	if n == nil {
		return nil
	}
	ctx, cancel := r.budget.Start(ctx)
	defer cancel()
	var file bytes.Buffer
	if err := n.Write(&file); err != nil {
		return err
	}
	read, err := Parse(file.Bytes())
	if err != nil {
		return err
	}
	same, err := r.meetsGoal(ctx, read)
	if err == nil && !same {
		return errors.New("the reduced network failed its check, which is a fault in this program; " +
			"please report the network")
	}
	return err
}
