package main

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/models/autoencoder"
)

type hierarchyResult struct {
	Rows int `json:"rows"`
	// The last level's figures stand at the top as well.
	Leaves int `json:"leaves"`
	purities
	Levels []levelReport      `json:"levels"`
	Groups []groupReport      `json:"groups"`
	Paths  []autoencoder.Path `json:"paths"`
}

// purities are nil without labels.
type purities struct {
	Purity       *float64 `json:"purity"`
	KMeansPurity *float64 `json:"kmeans_purity"`
	TestPurity   *float64 `json:"test_purity"`
}

type levelReport struct {
	Groups int `json:"groups"`
	purities
}

type groupReport struct {
	Path autoencoder.Path `json:"path"`
	Rows int              `json:"rows"`
	// Class is the commonest among the group's rows, and Share is its fraction of them.
	Class string  `json:"class,omitempty"`
	Share float64 `json:"share,omitempty"`
}

func describeGroups(h *autoencoder.Hierarchy) (groups []groupReport) {
	for path, group := range h.All {
		groups = append(groups, groupReport{Path: path, Rows: group.Rows})
	}
	return groups
}

func measureHierarchy(ctx context.Context, backend graph.Backend, h *autoencoder.Hierarchy, p *datasets.Problem, random autoencoder.Random) (r hierarchyResult, err error) {
	d := p.Train
	r.Rows, r.Groups = d.X.Rows, describeGroups(h)
	if r.Paths, err = h.Assign(ctx, backend, d); err != nil {
		return r, err
	}
	var testPaths []autoencoder.Path
	if p.Test != nil && p.Test.Labels != nil && d.Labels != nil {
		if testPaths, err = h.Assign(ctx, backend, p.Test); err != nil {
			return r, err
		}
	}
	for depth := 1; depth <= h.Depth(); depth++ {
		level := levelReport{Groups: len(h.Groups(depth))}
		if d.Labels != nil {
			flat, err := autoencoder.KMeans(ctx, d, level.Groups, random.Standardise, random.Seed)
			if err != nil {
				return r, err
			}
			level.Purity, level.KMeansPurity = new(autoencoder.Purity(h.Locate(r.Paths, depth), d.Labels)), new(autoencoder.Purity(flat, d.Labels))
		}
		if testPaths != nil {
			level.TestPurity = new(autoencoder.Purity(h.Locate(testPaths, depth), p.Test.Labels))
		}
		r.Levels, r.Leaves, r.purities = append(r.Levels, level), level.Groups, level.purities
	}
	r.nameGroups(d)
	return r, nil
}

// nameGroups gives each group its commonest class, if there are labels.
func (r hierarchyResult) nameGroups(d *datasets.Dataset) {
	byPath, counts := map[string]*groupReport{}, map[*groupReport]map[int32]int{}
	for i := range r.Groups {
		byPath[r.Groups[i].Path.String()], counts[&r.Groups[i]] = &r.Groups[i], map[int32]int{}
	}
	for row, label := range d.Labels {
		for depth := range len(r.Paths[row]) + 1 {
			g := byPath[r.Paths[row][:depth].String()]
			counts[g][label]++
			if share := float64(counts[g][label]) / float64(max(g.Rows, 1)); share > g.Share {
				g.Class, g.Share = d.Classes[label], share
			}
		}
	}
}

func (r hierarchyResult) table(w io.Writer) {
	header := []string{"level", "groups"}
	if r.Purity != nil {
		header = append(header, "purity", "k-means purity")
	}
	if r.TestPurity != nil {
		header = append(header, "test purity")
	}
	var rows [][]any
	for i, level := range r.Levels {
		row := []any{i + 1, level.Groups}
		for _, purity := range []*float64{level.Purity, level.KMeansPurity, level.TestPurity} {
			if purity != nil {
				row = append(row, percent(*purity))
			}
		}
		rows = append(rows, row)
	}
	writeCells(w, header, rows)
	writeGroups(w, r.Groups)
}

func writeGroups(w io.Writer, groups []groupReport) {
	const shown = 200
	header, rows := []string{"group", "rows"}, [][]any(nil)
	if groups[0].Share > 0 {
		header = append(header, "commonest class", "its share")
	}
	for _, g := range groups[:min(shown, len(groups))] {
		row := []any{strings.Repeat("  ", len(g.Path)) + g.Path.String(), g.Rows, printableName(g.Class), share(g.Share)}
		rows = append(rows, row[:len(header)])
	}
	fmt.Fprintln(w)
	writeCells(w, header, rows)
	if len(groups) > shown {
		fmt.Fprintf(w, "and %d more, which --json lists\n", len(groups)-shown)
	}
}
