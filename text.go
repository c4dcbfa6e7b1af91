package orient

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
)

// aligned returns the text that write writes, with its tab-separated cells set in columns.
func aligned(write func(w io.Writer)) string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	write(w)
	_ = w.Flush() // a Builder cannot fail
	return text.String()
}

// writeCells writes a table that a report also shows.
func writeCells(w io.Writer, header []string, rows [][]any) {
	fmt.Fprintln(w, strings.Join(header, "\t"))
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, value := range row {
			cells[i] = fmt.Sprint(value)
			if x, ok := value.(float64); ok {
				cells[i] = fmt.Sprintf("%.4g", x)
			}
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
}

func percent(fraction float64) string { return fmt.Sprintf("%.3f%%", 100*fraction) }
func share(fraction float64) string   { return fmt.Sprintf("%.1f%%", 100*fraction) }

// first returns at most n items.
func first[T any](items []T, n int) []T { return items[:min(n, len(items))] }

// listOf joins the first n names, and counts the rest.
func listOf(names []string, n int) string {
	text := printableName(strings.Join(first(names, n), ", "))
	if len(names) > n {
		text += fmt.Sprintf(" and %d more", len(names)-n)
	}
	return text
}

func nameList(names []string) string { return listOf(names, 12) }

// printableName quotes a name from a file if it holds tabs or control codes, or could be taken for a setting.
func printableName(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return !strconv.IsGraphic(r) || r == '`' }) {
		return strconv.Quote(name)
	}
	return name
}
