package main

import (
	"github.com/spf13/cobra"

	"github.com/orient/orient/models/train"
)

// rankFlags say whether this process is one of several.
type rankFlags struct{ group train.Ranks }

func (f *rankFlags) register(*cobra.Command) {}
