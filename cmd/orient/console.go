package main

import (
	"encoding/json"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/orient/orient/internal/setting"
)

// console is where a command reads and writes: results on out, all else on log.
type console struct {
	in          io.Reader
	out, log    io.Writer
	json, quiet bool
}

// notef tells the user something that is not the result, unless --quiet.
func (c *console) notef(format string, args ...any) {
	if !c.quiet {
		fmt.Fprintln(c.log, setting.AsFlags(fmt.Sprintf(format, args...)))
	}
}

// print writes a result: as one JSON object under --json, and otherwise as the
// text that table writes, whose tab-separated cells are aligned in columns.
func (c *console) print(result any, table func(w io.Writer)) error {
	if c.json {
		encoder := json.NewEncoder(c.out)
		encoder.SetEscapeHTML(false)
		return encoder.Encode(result)
	}
	w := tabwriter.NewWriter(c.out, 0, 0, 2, ' ', 0)
	table(w)
	return w.Flush()
}

func percent(fraction float64) string { return fmt.Sprintf("%.3f%%", 100*fraction) }
