package main

import (
	"time"

	"github.com/spf13/cobra"
)

// timeToTidy is how long interrupted work may take to remove its temporary files.
const timeToTidy = 500 * time.Millisecond

// abandonable lets Ctrl-C end a command even in work that cannot look for it, such as loading a large model, or
// formatting millions of rows, or waiting for their reader. It is only for commands that write no file.
func abandonable(cmd *cobra.Command) *cobra.Command {
	work := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		done := make(chan error, 1)
		go func() { done <- work(cmd, args) }()
		select {
		case err := <-done:
			return err
		case <-cmd.Context().Done():
		}
		select {
		case err := <-done:
			return err
		case <-time.After(timeToTidy):
			return cmd.Context().Err()
		}
	}
	return cmd
}
