package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/orient/orient/internal/atomicfile"
)

// A flag means the same in every command, so what it may hold is checked here, before any starts.

// numberRule is the values that some flags take.
type numberRule struct {
	flags []string
	want  string
	holds func(float64) bool
}

var numberRules = []numberRule{
	{[]string{"lr", "beta", "effort", "batch", "rows", "max-planes", "regions", "seeds"}, "a positive number", func(x float64) bool { return x > 0 }},
	{[]string{"epochs", "patience", "threads", "weight-decay", "perturb"}, "0 or more", func(x float64) bool { return x >= 0 }},
	{[]string{"validation", "momentum"}, "at least 0 and below 1", func(x float64) bool { return x >= 0 && x < 1 }},
	{[]string{"layers"}, "3 or 4", func(x float64) bool { return x == 3 || x == 4 }},
}

func checkNumbers(flags *pflag.FlagSet) error {
	for _, rule := range numberRules {
		for _, name := range rule.flags {
			if !flags.Changed(name) {
				continue
			}
			// A list of numbers does not parse, and is left to its command.
			if x, err := strconv.ParseFloat(flagText(flags, name), 64); err == nil && (!rule.holds(x) || math.IsInf(x, 0)) {
				return fmt.Errorf("--%s must be %s, not %g", name, rule.want, x)
			}
		}
	}
	return nil
}

// flagText is a flag's value, or "" if the command has no such flag.
func flagText(flags *pflag.FlagSet, name string) string {
	if flag := flags.Lookup(name); flag != nil {
		return flag.Value.String()
	}
	return ""
}

// checkFiles refuses to write two outputs to one file, or any over a file that
// the command reads. A model given by --from may be replaced by its successor.
func checkFiles(cmd *cobra.Command, args []string) error {
	flags, written := cmd.Flags(), map[string]string{}
	for _, output := range []string{"out", "test-out", "planes-out", "report", "metrics", "checkpoint", "dot", "mosaic"} {
		path := flagText(flags, output)
		if path == "" || path == "-" && cmd.Name() == "generate" {
			continue
		}
		if path == "-" {
			return fmt.Errorf("--%s needs the name of a file, not -", output)
		}
		inputs := append([]string{flagText(flags, "test"), flagText(flags, "planes")}, args...)
		if output != "out" {
			inputs = append(inputs, flagText(flags, "from"))
		}
		for _, input := range inputs {
			if sameFile(input, path) {
				return fmt.Errorf("--%s would replace %s, which this command reads; name another file", output, input)
			}
		}
		if other, ok := written[resolved(path)]; ok {
			return fmt.Errorf("--%s and --%s both name %s; give each its own file", other, output, path)
		}
		written[resolved(path)] = output
	}
	return nil
}

// resolved spells a path one way, whether or not its file exists yet.
func resolved(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if folder, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		return filepath.Join(folder, filepath.Base(path))
	}
	return path
}

// sameFile reports whether two paths lead to one existing file.
func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	second, _ := os.Stat(b)
	return err == nil && second != nil && first.Mode().IsRegular() && os.SameFile(first, second)
}

// checkWritable finds a bad output file before any work is done. Empty paths are flags not given.
func checkWritable(paths ...string) error {
	for _, path := range paths {
		if path == "" {
			continue
		}
		if err := atomicfile.Check(path); err != nil {
			return err
		}
	}
	return nil
}
