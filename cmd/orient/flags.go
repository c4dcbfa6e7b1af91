package main

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/orient/orient"
	"github.com/orient/orient/internal/atomicfile"
	"github.com/orient/orient/internal/setting"
)

// settings gives a command a flag for each of the named settings, and returns the Settings that those flags fill.
func (c *console) settings(cmd *cobra.Command, names string) *orient.Settings {
	s, all := &orient.Settings{Stdin: c.in}, orient.AllSettings()
	for name := range strings.FieldsSeq(names) {
		known := all[slices.IndexFunc(all, func(known orient.Setting) bool { return known.Name == name })]
		flag := cmd.Flags().VarPF(settingFlag{s, known}, name, "", known.Help)
		if known.Value == "" {
			flag.NoOptDefVal = "true"
		}
	}
	return s
}

// settingFlag is the pflag.Value of one setting.
type settingFlag struct {
	settings *orient.Settings
	orient.Setting
}

func (f settingFlag) Set(text string) error { return f.settings.Set(f.Name, text) }
func (f settingFlag) String() string        { return f.settings.Get(f.Name) }
func (f settingFlag) Type() string          { return cmp.Or(f.Value, "bool") }

func isSetting(flag *pflag.Flag) bool {
	_, ok := flag.Value.(settingFlag)
	return ok
}

// reword replaces the help of a setting whose meaning or default is particular to a command.
func reword(cmd *cobra.Command, name, help string) { cmd.Flags().Lookup(name).Usage = help }

// acceptSharedFlags lets a script give every command the same --device, --threads
// and --seed. They are hidden, and do nothing, where they do not apply.
func acceptSharedFlags(cmd *cobra.Command) {
	for _, name := range []string{"device", "threads", "seed"} {
		// A generated problem's seed is in its spec, and must not seem to be set here.
		if cmd.Flags().Lookup(name) == nil && (name != "seed" || cmd.Name() != "generate") {
			cmd.Flags().String(name, "", "")
			cmd.Flags().Lookup(name).Hidden = true
		}
	}
	for _, sub := range cmd.Commands() {
		acceptSharedFlags(sub)
	}
}

// checkFlags holds a command's own flags to the rules of the settings, since a name means the same everywhere.
func checkFlags(cmd *cobra.Command, args []string) error {
	flags := cmd.Flags()
	err := cmp.Or(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
	flags.Visit(func(flag *pflag.Flag) {
		x, notNumber := strconv.ParseFloat(flag.Value.String(), 64)
		if err == nil && notNumber == nil && !isSetting(flag) {
			err = setting.Check(flag.Name, x)
		}
	})
	file := func(name string) string {
		flag := flags.Lookup(name)
		if flag == nil || flag.Value.String() == "-" && cmd.Name() == "generate" {
			return ""
		}
		return flag.Value.String()
	}
	outputs := []string{"out", "test-out", "planes-out", "report", "metrics", "checkpoint", "dot", "mosaic"}
	return cmp.Or(err, setting.CheckFiles(file, cmd.InOrStdin(), outputs, args...))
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
