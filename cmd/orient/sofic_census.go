package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/orient/orient/sofic"
	"github.com/orient/orient/sofic/cellular"
	"github.com/orient/orient/sofic/printed"
)

type soficCensusResult struct {
	*cellular.Census
	Inexact *int `json:"as_printed_wrong,omitempty"`
}

func soficCensusCommand(c *console) *cobra.Command {
	options, asPrinted := cellular.CensusOptions{Options: sofic.DefaultOptions()}, false
	cmd := &cobra.Command{
		Use:     "census",
		Short:   "Decide every two-layer network on the offsets -1 and 1",
		Example: "  orient sofic census",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			var r soficCensusResult
			if r.Census, err = cellular.TakeCensus(cmd.Context(), options); err != nil {
				return err
			}
			if asPrinted {
				r.Inexact = new(int)
				if *r.Inexact, err = printed.Inexact(cmd.Context(), options.Options.Budget); err != nil {
					return err
				}
			}
			return c.print(r, r.table)
		},
	}
	cmd.Flags().Var(soficCount{&options.Radius, 1, 500}, "max-radius", "also count the outputs that one layer of this radius can give")
	cmd.Flags().BoolVar(&asPrinted, "as-printed", false, "also count the outputs that the paper's 8x8 matrix gets wrong")
	cmd.Flags().Var(soficCount{&options.Threads, 0, 4096}, "threads", "most CPU threads to use (default all)")
	registerSoficBudget(cmd, &options.Options.Budget)
	return cmd
}

func (r soficCensusResult) table(w io.Writer) {
	fmt.Fprintf(w, "networks\t%d\n  empty\t%d\n  conjugate\t%d\n  not conjugate\t%d\n  unknown\t%d\nstrictly sofic outputs\t%d\n",
		r.Networks, r.Empty, r.Conjugate, r.NotConjugate, r.Unknown, r.StrictlySofic)
	if r.OneLayer != nil {
		fmt.Fprintf(w, "outputs of one layer, if conjugate\t%d\noutputs of one layer, if not\t%d\n", r.OneLayer[sofic.Conjugate], r.OneLayer[sofic.NotConjugate])
	}
	if r.Inexact != nil {
		fmt.Fprintf(w, "outputs wrong as printed\t%d\n", *r.Inexact)
	}
}
