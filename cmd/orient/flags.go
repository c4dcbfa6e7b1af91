package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/orient/orient/graph"
	"github.com/orient/orient/internal/atomicfile"
	"github.com/orient/orient/models"
)

// architectureFlag is a list of widths that is checked as the command line is read.
type architectureFlag struct{ models.Architecture }

func (a *architectureFlag) Set(text string) (err error) {
	a.Architecture, err = models.ParseArchitecture(text)
	return err
}

func (*architectureFlag) Type() string { return "WIDTHS" }

// activationFlag is the activation of hidden layers.
type activationFlag struct{ graph.Activation }

func (a *activationFlag) Set(text string) error {
	if a.UnmarshalText([]byte(text)) != nil || a.Activation == graph.Linear {
		return errors.New("choose tanh or hardtanh")
	}
	return nil
}

func (*activationFlag) Type() string { return "NAME" }

// checkWritable finds a bad output file before any work is done. Empty paths are flags not given.
func checkWritable(paths ...string) error {
	seen := map[string]bool{}
	for _, path := range paths {
		if path == "" {
			continue
		}
		if seen[filepath.Clean(path)] {
			return usagef("%s is named for two outputs; give each its own file", path)
		}
		seen[filepath.Clean(path)] = true
		if err := atomicfile.Check(path); err != nil {
			return err
		}
	}
	return nil
}

// sameFile reports whether two paths lead to one existing file.
func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	second, _ := os.Stat(b)
	return err == nil && second != nil && first.Mode().IsRegular() && os.SameFile(first, second)
}

// checkInputsSurvive refuses a command line that would write over a file it
// reads. A model given by --from may be replaced by its successor.
func checkInputsSurvive(cmd *cobra.Command, args []string) error {
	value := func(name string) string {
		if flag := cmd.Flags().Lookup(name); flag != nil {
			return flag.Value.String()
		}
		return ""
	}
	for _, output := range []string{"out", "test-out", "planes-out", "report", "metrics", "checkpoint", "dot"} {
		inputs := append([]string{value("test"), value("planes")}, args...)
		if output != "out" {
			inputs = append(inputs, value("from"))
		}
		for _, input := range inputs {
			if sameFile(input, value(output)) {
				return fmt.Errorf("--%s would replace %s, which this command reads; name another file", output, input)
			}
		}
	}
	return nil
}
