package datasets

import (
	"context"
	"encoding/csv"
	"io"
	"regexp"
	"strconv"
	"strings"
)

var plainNumber = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)

// SafeCell returns text for a CSV writer such that a spreadsheet will not take
// it for a formula: =1+1 gains a leading apostrophe. Numbers such as -1 and +1 stay as typed.
func SafeCell(text string) string {
	start := strings.TrimLeft(text, " ")
	if start == "" || !strings.ContainsAny(start[:1], "=+-@\t\r\n") || start == "+" || start == "-" || plainNumber.MatchString(start) {
		return text
	}
	return "'" + text
}

// WriteCSV writes d with a header and the class last. Numbers read back exactly.
func (d *Dataset) WriteCSV(ctx context.Context, w io.Writer) error {
	out := csv.NewWriter(w)
	record := columnNames(d.Columns)
	if d.Labels != nil {
		record = append(record, d.Label)
	}
	for j, name := range record {
		record[j] = SafeCell(name)
	}
	if err := out.Write(record); err != nil {
		return err
	}
	for row := range d.X.Rows {
		if err := ctx.Err(); err != nil {
			return err
		}
		for j, x := range d.X.Row(row) {
			switch categories := d.Columns[j].Categories; {
			case missing(x):
				record[j] = "?"
			case len(categories) > 0:
				record[j] = SafeCell(categories[int(x)])
			default:
				record[j] = strconv.FormatFloat(float64(x), 'g', -1, 32)
			}
		}
		if d.Labels != nil {
			record[d.X.Cols] = SafeCell(d.Classes[d.Labels[row]])
		}
		if err := out.Write(record); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}
