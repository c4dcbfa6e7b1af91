package datasets_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/internal/setting"
)

type options = datasets.Options

// failer is what testing.T and rapid.T share.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func tryText(text string, opts options) (*datasets.Dataset, error) {
	opts.Stdin = strings.NewReader(text)
	p, err := datasets.Open(context.Background(), "-", opts)
	if err != nil {
		return nil, err
	}
	return p.Train, nil
}

func readText(t failer, text string, opts options) *datasets.Dataset {
	t.Helper()
	d, err := tryText(text, opts)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return d
}

func open(t testing.TB, source string, opts options) *datasets.Problem {
	t.Helper()
	p, err := datasets.Open(t.Context(), source, opts)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func fit(t failer, d *datasets.Dataset, scaling datasets.Scaling) *datasets.Schema {
	t.Helper()
	s, err := datasets.Fit(d, scaling)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return s
}

func encode(t failer, s *datasets.Schema, d *datasets.Dataset) datasets.Matrix {
	t.Helper()
	x, err := s.Encode(d)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return x
}

// asCSV is the clean form of a dataset.
func asCSV(t failer, d *datasets.Dataset) string {
	t.Helper()
	var b strings.Builder
	if err := d.WriteCSV(context.Background(), &b); err != nil {
		t.Fatalf("%v", err)
	}
	return b.String()
}

func wantCSV(t failer, d *datasets.Dataset, want string) {
	t.Helper()
	if got := asCSV(t, d); got != want {
		t.Fatalf("read\n%.1000s\nwant\n%.1000s\nnotes %q", got, want, d.Notes)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", parts)
	}
	for _, part := range parts {
		if !strings.Contains(setting.AsFlags(err.Error()), part) {
			t.Errorf("error %q lacks %q", err, part)
		}
	}
}

func wantNote(t *testing.T, d *datasets.Dataset, part string) {
	t.Helper()
	if !strings.Contains(setting.AsFlags(strings.Join(d.Notes, "\n")), part) {
		t.Errorf("notes %q lack %q", d.Notes, part)
	}
}

func writeFile(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func iris(t testing.TB) string { return readFile(t, "../examples/iris.csv") }

func gzipped(text string) string {
	var b bytes.Buffer
	z := gzip.NewWriter(&b)
	_, _ = z.Write([]byte(text))
	_ = z.Close()
	return b.String()
}

// repeat joins the lines that line gives for 0 to n-1.
func repeat(n int, line func(i int) string) string {
	var b strings.Builder
	for i := range n {
		b.WriteString(line(i) + "\n")
	}
	return b.String()
}
