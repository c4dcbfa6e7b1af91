package main

import (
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
		Use:   "verify ANALYSIS.json",
		Short: "Check every figure and certificate of an analysis, by separate code",
		Example: "  orient sofic analyze examples/sofic/example-1.json --json > analysis.json\n" +
			"  orient sofic verify analysis.json",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			data, err := readSoficFile(c, args[0])
			if err != nil {
				return err
			}
			s, err := verify.Analysis(cmd.Context(), data, budget)
			if errors.Is(err, sofic.ErrBudget) {
				return fmt.Errorf("%s could not be checked: %w", args[0], err)
			} else if err != nil {
				return fmt.Errorf("%s is rejected: %w", args[0], err)
			}
			return c.print(struct {
				Valid bool `json:"valid"`
				verify.Summary
			}{true, s}, func(w io.Writer) {
				fmt.Fprintf(w, "layers checked\t%d\ncertificates that hold\t%d\npairs left unknown\t%d\n", s.Layers, s.Certificates, s.Unknown)
			})
		},
	}
	registerSoficBudget(cmd, &budget)
	return cmd
}
