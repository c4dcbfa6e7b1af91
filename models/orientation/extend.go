package orientation

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/models/internal/linear"
)

// faint scales the planes added to a model. An old row that one of them parts
// from its anchor is then still nearest its own cluster by d . s.
const faint = 1.0 / 1024

// Extend returns a model that also classifies the rows of d, which may be of
// new classes. The old model's planes and preprocessing stay as they are, and
// planes are added only where a row of d shares a code with another class.
// With four layers the second planes are found anew. Planes and Complete are not used.
//
// The old rows are stood for by the one that the model keeps of each cluster.
// To certify them all, include them in d; a model too large to keep any needs that.
func (e Exact) Extend(ctx context.Context, old *Model, d *datasets.Dataset) (*Construction, error) {
	e.Layers, e.Activation = cmp.Or(e.Layers, len(old.stages)+2), cmp.Or(e.Activation, old.dense.Activation)
	if err := e.check(); err != nil {
		return nil, err
	}
	schema := *old.Schema
	schema.Classes = slices.Clone(schema.Classes)
	known := map[string]bool{}
	for _, class := range schema.Classes {
		known[class] = true
	}
	for class, rows := range d.Counts() {
		if rows > 0 && !known[d.Classes[class]] {
			schema.Classes = append(schema.Classes, d.Classes[class])
		}
	}
	labels, err := schema.Labels(d)
	if err != nil {
		return nil, err
	}
	x, err := schema.Encode(d)
	if err != nil {
		return nil, err
	}
	pool := linear.Pool{Context: ctx, Threads: e.Threads}
	if old.anchors.Rows == 0 && !old.coveredBy(pool, x) {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("the model is too large to keep a row of each cluster, so %s must hold its training rows as well as the new ones", d.Source))
	}
	anchors := old.anchorsBeside(pool, x)
	rows := linear.Labelled{
		X:      datasets.Matrix{Rows: x.Rows + anchors.X.Rows, Cols: x.Cols, Data: slices.Concat(x.Data, anchors.X.Data)},
		Labels: slices.Concat(labels, anchors.Labels),
	}
	e.Complete = true
	c, err := builder{Exact: e, start: old.Planes(), origin: "model"}.build(ctx, &schema, rows)
	if err != nil {
		return nil, err
	}
	isAnchor := func(row int32) bool { return int(row) >= x.Rows }
	c.Wrong = slices.DeleteFunc(c.Wrong, isAnchor)
	c.Conflicts = slices.DeleteFunc(c.Conflicts, func(rows []int32) bool { return slices.ContainsFunc(rows, isAnchor) })
	return c, nil
}

// anchorsBeside returns the anchors that equal no row of x: the newer label holds.
func (m *Model) anchorsBeside(pool linear.Pool, x datasets.Matrix) linear.Labelled {
	sorted := linear.Range(x.Rows)
	slices.SortFunc(sorted, func(a, b int32) int { return slices.Compare(x.Row(int(a)), x.Row(int(b))) })
	kept := slices.DeleteFunc(linear.Range(m.anchors.Rows), func(anchor int32) bool {
		_, found := slices.BinarySearchFunc(sorted, m.anchors.Row(int(anchor)), func(row int32, target []float32) int {
			return slices.Compare(x.Row(int(row)), target)
		})
		return found
	})
	return linear.Labelled{X: m.anchors, Labels: Classes(m.match(pool, m.anchors))}.Subset(kept)
}

// coveredBy reports whether every cluster has a row of x on its code.
func (m *Model) coveredBy(pool linear.Pool, x datasets.Matrix) bool {
	covered := make([]bool, m.Clusters())
	for _, match := range m.match(pool, x) {
		covered[match.Cluster] = covered[match.Cluster] || match.Owned
	}
	return !slices.Contains(covered, false)
}
