package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/orient/orient/sofic"
	"github.com/orient/orient/sofic/verify"
)

func soficVerifyCommand(c *console) *cobra.Command {
	budget := sofic.DefaultBudget()
	budget.Time = 5 * time.Minute // the checker is written to be plain, not fast
	cmd := &cobra.Command{
		Use:   "verify RESULT.json",
		Short: "Check the result of analyze or reduce, by separate code",
		Example: "  orient sofic analyze examples/sofic/example-1.json --json > analysis.json\n" +
			"  orient sofic verify analysis.json",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			data, err := readSoficFile(c, args[0])
			if err != nil {
				return err
			}
			r, err := verify.Check(cmd.Context(), data, budget)
			switch {
			case errors.Is(err, context.Canceled):
				return err
			case r.Wrong:
				err = fmt.Errorf("%s is rejected: %w", args[0], err)
			case r.Unchecked:
				err = fmt.Errorf("%s could not be checked: %w", args[0], err)
			}
			return errors.Join(err, c.print(r, func(w io.Writer) { writeVerified(w, r) }))
		},
	}
	registerSoficBudget(cmd, &budget)
	return cmd
}

func writeVerified(w io.Writer, r verify.Result) {
	switch {
	case !r.Valid: // the error says all
	case r.Claim != "":
		fmt.Fprintf(w, "verified\t%s\n", r.Claim)
	default:
		fmt.Fprintf(w, "layers checked\t%d\ncertificates that hold\t%d\n", r.Layers, r.Certificates)
		fmt.Fprintf(w, "pairs left unknown\t%d\n", r.Unknown)
	}
}
