package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/orient/orient"
	"github.com/orient/orient/internal/progress"
	"github.com/orient/orient/internal/setting"
)

// console is where a command reads and writes: results on out, all else on log.
type console struct {
	in          io.Reader
	out, log    io.Writer
	json, quiet bool

	meter        *meter
	warnings     *progress.Warnings
	stopWatching func()
}

func newConsole(in io.Reader, out, log io.Writer) *console {
	m := newMeter(log)
	return &console{in: in, out: m.giveWayTo(out), log: log, meter: m, stopWatching: func() {}}
}

// watch shows the progress, notes and warnings of a command that is about to run.
func (c *console) watch(cmd *cobra.Command) {
	ctx, stop := orient.Watch(cmd.Context(), c.report)
	ctx, c.warnings = progress.Collect(ctx)
	cmd.SetContext(ctx)
	c.stopWatching = func() {
		stop()
		c.meter.erase()
	}
	// This phase shows that work which counts nothing is alive. Of many ranks only one may speak.
	if !cmd.Flags().Changed("distributed") {
		progress.Begin(ctx, cmd.CommandPath(), 0)
	}
}

func (c *console) report(p orient.Progress) {
	switch {
	case p.Warning:
		c.meter.say("warning: " + setting.AsFlags(p.Note))
	case c.quiet:
	case p.Note != "":
		c.meter.say(setting.AsFlags(p.Note))
	default:
		c.meter.show(p)
	}
}

// notef tells the user something that is not the result, unless --quiet.
func (c *console) notef(format string, args ...any) {
	c.report(orient.Progress{Note: fmt.Sprintf(format, args...)})
}

// show writes the result of a call to the library, unless that failed.
func (c *console) show(result fmt.Stringer, err error) error {
	if err != nil {
		return err
	}
	if c.json {
		return c.printJSON(result)
	}
	_, err = io.WriteString(c.out, setting.AsFlags(result.String()))
	return err
}

// print writes a result: as one JSON object under --json, and otherwise as the
// text that table writes, whose tab-separated cells are aligned in columns.
func (c *console) print(result any, table func(w io.Writer)) error {
	if c.json {
		return c.printJSON(result)
	}
	w := tabwriter.NewWriter(c.out, 0, 0, 2, ' ', 0)
	table(w)
	return w.Flush()
}

// printJSON writes a struct, or a pointer to one, as an object whose warnings are its own or else the command's.
func (c *console) printJSON(result any) error {
	if rewordWarnings(result) {
		return encodeJSON(c.out, result)
	}
	var object, more bytes.Buffer
	if err := encodeJSON(&object, result); err != nil {
		return err
	}
	if err := encodeJSON(&more, map[string]any{"warnings": asFlags(c.warnings.List())}); err != nil {
		return err
	}
	// The two objects become one: {...} and {"warnings":...} give {...,"warnings":...}.
	_, err := fmt.Fprintf(c.out, "%s,%s", bytes.TrimSuffix(object.Bytes(), []byte("}\n")), more.Bytes()[1:])
	return err
}

// rewordWarnings passes a result's own warnings through asFlags, and reports whether it has such a field.
func rewordWarnings(result any) bool {
	own := reflect.Indirect(reflect.ValueOf(result)).FieldByName("Warnings")
	if own.IsValid() {
		asFlags(own.Interface().([]string))
	}
	return own.IsValid()
}

func encodeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// asFlags rewrites the library's messages in place, for a user of the command.
func asFlags(messages []string) []string {
	for i, message := range messages {
		messages[i] = setting.AsFlags(message)
	}
	return messages
}
