package datasets_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/orient/orient/datasets"
)

// fuzzReader demands that any bytes give an error, or a dataset that can be fitted and encoded.
func fuzzReader(f *testing.F, format string, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		d, err := tryText(content, options{Format: format})
		if err != nil {
			return
		}
		s := fit(t, d, datasets.Standard)
		x := encode(t, s, d)
		if x.Rows == 0 || len(d.Labels) != x.Rows || slices.ContainsFunc(x.Data, func(v float32) bool { return v-v != 0 }) {
			t.Fatalf("%d labels for the inputs %v", len(d.Labels), x)
		}
		if again, err := openFor(t, s, content, options{Format: format}); err == nil {
			encode(t, s, again)
		}
	})
}

func FuzzDelimited(f *testing.F) {
	fuzzReader(f, "", orders, "Title\n\n# a;b;c\n1,5;'p';\"x\ny\"\r\n1.234,5;?;z\r", "1  2\t3\n4 5 6\n", "sep=|\n,a|b\n", "\xff\xfea\x00,\x001\x00\n\x00", gzipped(orders))
}

func FuzzARFF(f *testing.F)   { fuzzReader(f, "arff", arffFile) }
func FuzzLIBSVM(f *testing.F) { fuzzReader(f, "libsvm", libsvmFile) }
func FuzzNumPy(f *testing.F)  { fuzzReader(f, "npy", readFile(f, "testdata/types.npy")) }

// FuzzSchema demands that whatever passes Validate is safe to read with.
func FuzzSchema(f *testing.F) {
	stored, err := json.Marshal(fit(f, readText(f, orders, options{Ignore: []string{"id"}}), datasets.Standard))
	if err != nil {
		f.Fatal(err)
	}
	for _, text := range []string{orders, "1,2,red,9\n", "2,red,9\n", "3 1:2 3:4\n"} {
		f.Add(stored, text)
	}
	f.Fuzz(func(t *testing.T, stored []byte, text string) {
		var s datasets.Schema
		if json.Unmarshal(stored, &s) != nil || s.Validate() != nil {
			return
		}
		d, err := s.Open(t.Context(), "-", options{Stdin: strings.NewReader(text)})
		if err != nil {
			return
		}
		if x := s.Decode(encode(t, &s, d)); x.Cols != len(s.Inputs()) {
			t.Fatalf("%d inputs for the names %q", x.Cols, s.Inputs())
		}
	})
}
