// Command orient constructs, trains and analyses neural networks.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/orient/orient/internal/setting"
)

// Exit statuses that scripts rely on.
const (
	exitFailure     = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// commands holds a constructor for each command; its file adds it in init.
var commands []func(*console) *cobra.Command

type consoleKey struct{}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// run executes one command line and returns its exit status.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	c := &console{in: stdin, out: stdout, log: stderr}
	root := rootCommand(c)
	root.SetArgs(args)
	started := false // cobra reports bad flags and arguments before any command starts
	root.PersistentPreRunE = func(cmd *cobra.Command, args []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups(), checkNumbers(cmd.Flags()), checkFiles(cmd, args))
		started = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(context.WithValue(ctx, consoleKey{}, c))
	switch {
	case err == nil:
		return 0
	case errors.Is(err, context.Canceled):
		fmt.Fprintln(stderr, "orient: interrupted")
		return exitInterrupted
	case !started || errors.As(err, new(usageError)) || errors.As(err, new(*setting.Error)):
		fmt.Fprintf(stderr, "orient: %v\nSee '%s --help'.\n", setting.AsFlags(err.Error()), cmd.CommandPath())
		return exitUsage
	default:
		fmt.Fprintf(stderr, "orient: %v\n", setting.AsFlags(err.Error()))
		return exitFailure
	}
}

func rootCommand(c *console) *cobra.Command {
	root := &cobra.Command{
		Use:           "orient",
		Short:         "Construct, train and analyse neural networks",
		Example:       "  orient train cubes:dim=4,levels=2 --init exact --epochs 0",
		Version:       version(),
		Args:          cobra.NoArgs,
		RunE:          func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(c.in)
	root.SetOut(c.out)
	root.SetErr(c.log)
	root.PersistentFlags().BoolVar(&c.json, "json", false, "print the result as one JSON object")
	root.PersistentFlags().BoolVar(&c.quiet, "quiet", false, "print no progress or notes")
	for _, command := range commands {
		root.AddCommand(command(c))
	}
	acceptSharedFlags(root)
	return root
}

// usageError is a mistake in the command line itself, as opposed to one in a file.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }
