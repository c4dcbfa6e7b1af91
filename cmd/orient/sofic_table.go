package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/orient/orient/sofic/picture"
	"github.com/orient/orient/sofic/printed"
)

func (r soficAnalyzeResult) table(w io.Writer) {
	for k, layer := range r.Layers {
		if k > 0 {
			fmt.Fprintln(w)
		}
		fmt.Fprintf(w, "layer %d\n", layer.Layer)
		for _, fact := range picture.Describe(layer) {
			fmt.Fprintf(w, "  %s\t%s\n", fact.Name, fact.Value)
		}
	}
	if len(r.Pairs) > 0 {
		fmt.Fprintln(w, "\nlayers\tverdict\treason")
	}
	for _, p := range r.Pairs {
		fmt.Fprintf(w, "%d and %d\t%s\t%s\n", p.I, p.J, p.Verdict, p.Reason)
	}
	if len(r.Advice) > 0 {
		fmt.Fprintf(w, "\n%s\n", strings.Join(r.Advice, "\n"))
	}
	if r.AsPrinted != nil {
		writeAsPrinted(w, r.AsPrinted)
	}
}

func writeAsPrinted(w io.Writer, r *printed.Result) {
	fmt.Fprintln(w, "\nTHE PAPER AS PRINTED. These methods are not sound, and the verdicts above do not use them.")
	matrices := r.Matrices
	if r.Section2 != nil {
		matrices = slices.Concat(r.Section2.Matrices, matrices)
	}
	for _, m := range matrices {
		fmt.Fprintf(w, "\n%s\n", m.Name)
		for i, row := range append([][]string{m.Index}, m.Entries...) {
			if i > 0 {
				fmt.Fprint(w, m.Index[i-1])
			}
			for _, entry := range row {
				fmt.Fprint(w, "\t", cmp.Or(entry, "."))
			}
			fmt.Fprintln(w)
		}
	}
	if s := r.Section2; s != nil {
		entropy := func(h *float64) string {
			if h == nil {
				return "none, as the shift is empty"
			}
			return fmt.Sprintf("%.12f", *h)
		}
		fmt.Fprintf(w, "\noutput entropy as printed (Theorem 2)\t%s\noutput entropy, sound\t%s\n", entropy(s.Entropy), entropy(s.SoundEntropy))
	}
	if len(r.Tests) > 0 {
		fmt.Fprintln(w, "\ntheorem\tlayers\tas printed\tsound\tdetail")
	}
	for _, t := range r.Tests {
		fmt.Fprintf(w, "%d\t%d and %d\t%s\t%s\t%s\n", t.Theorem, t.I, t.J, t.Says, t.Sound, t.Detail)
	}
	if len(r.Notices)+len(r.Omitted) > 0 {
		fmt.Fprintln(w)
	}
	for _, omitted := range r.Omitted {
		fmt.Fprintf(w, "omitted: %s\n", omitted)
	}
	for _, notice := range r.Notices {
		fmt.Fprintf(w, "notice: %s\n", notice)
	}
}
