package orient

import (
	"cmp"
	"context"
	"slices"

	"github.com/orient/orient/internal/progress"
	"github.com/orient/orient/internal/setting"
	"github.com/orient/orient/models/autoencoder"
)

// Hierarchy finds groups within groups, without labels: it mirrors the rows, clusters their codes, and does the same
// within each cluster. Any labels serve only to measure the groups' purity.
func Hierarchy(ctx context.Context, data Data, s Settings) (*Tree, error) {
	ctx, j, err := begin(ctx, s)
	if err != nil {
		return nil, err
	}
	branches, err := j.branchesByLevel()
	if err != nil {
		return nil, err
	}
	if err := j.checkOutputs(data, "out"); err != nil {
		return nil, err
	}
	if err := j.useDevice(ctx); err != nil {
		return nil, err
	}
	p, err := data.problem(ctx, j.readingUnlabelled(), nil)
	if err != nil {
		return nil, err
	}
	h, err := autoencoder.Grow(ctx, j.backend, p.Train, autoencoder.Growth{
		Branches: branches, Random: j.randomMirror(), Adjust: j.override,
		OnSplit: func(path autoencoder.Path, rows int) {
			progress.Notef(ctx, "mirroring the %d rows of %v", rows, path)
		},
	})
	if err != nil {
		return nil, err
	}
	model, err := j.recordTree(ctx, data, h, p.Train)
	if err == nil && j.Out != "" {
		err = model.Save(j.Out)
	}
	if err != nil {
		return nil, err
	}
	return j.measureTree(ctx, h, p)
}

// branchesByLevel returns the number of branches at each level of a tree.
func (s Settings) branchesByLevel() ([]int, error) {
	levels, depth := len(s.Branches), cmp.Or(s.Depth, 2)
	switch {
	case levels == 0:
		return slices.Repeat([]int{4}, depth), nil
	case levels == 1:
		return slices.Repeat(s.Branches, depth), nil
	case s.Depth != 0 && s.Depth != levels:
		return nil, setting.Errorf("`branches` lists %d levels and `depth` is %d; "+
			"give one count, or one for each level", levels, s.Depth)
	}
	return s.Branches, setting.Check("depth", levels)
}
