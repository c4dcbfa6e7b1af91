package datasets

import (
	"slices"
	"strings"

	"github.com/orient/orient/datasets/internal/table"
)

// KeptColumn is a column of a file as it was typed, with a cell for each row of a Dataset. See Options.Keep.
type KeptColumn struct {
	Name  string   `json:"column"`
	Cells []string `json:"cells"`
}

// findCopied finds the columns of Options.Keep, each once.
func (r *reading) findCopied() error {
	for _, column := range r.opts.Keep {
		position, err := r.find("`keep`", strings.TrimSpace(column))
		if err != nil {
			return err
		}
		if !slices.Contains(r.copied, position) {
			r.copied = append(r.copied, position)
			r.d.Kept = append(r.d.Kept, KeptColumn{Name: r.names[position]})
		}
	}
	return nil
}

func (r *reading) copyCells(record *table.Record) {
	for i, position := range r.copied {
		r.d.Kept[i].Cells = append(r.d.Kept[i].Cells, string(r.Text(record, position)))
	}
}
