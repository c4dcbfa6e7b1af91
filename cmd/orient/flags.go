package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/orient/orient/graph"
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
