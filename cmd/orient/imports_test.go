package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestImportsRunOneWay holds each package to the public packages that its place in the layout allows.
func TestImportsRunOneWay(t *testing.T) {
	const module = `"github.com/orient/orient/`
	rules := []struct{ packages, may string }{
		{`datasets(/.*)?`, `datasets/.*`},
		{`graph`, ``},
		{`graph/cpu|cuda(/.*)?`, `graph|cuda/.*`},
		{`models`, `graph|datasets`},
		{`models/.*`, `models(/.*)?|graph(/cpu)?|datasets`},
		{`sofic`, ``},
		{`sofic/trained`, `sofic(/.*)?|models(/.*)?|graph(/cpu)?|datasets`},
		{`sofic/.*`, `sofic(/[^t].*)?`},
		{`.*`, `.*`},
	}
	matches := func(pattern, s string) bool { return regexp.MustCompile("^(" + pattern + ")$").MatchString(s) }
	seen := 0
	err := filepath.WalkDir("../..", func(file string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(file, ".go") || strings.HasSuffix(file, "_test.go") {
			return err
		}
		source, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		from, rule := strings.TrimPrefix(path.Dir(filepath.ToSlash(file)), "../../"), 0
		for !matches(rules[rule].packages, from) {
			rule++
		}
		for _, spec := range source.Imports {
			to, ours := strings.CutPrefix(strings.TrimSuffix(spec.Path.Value, `"`), module)
			if ours && !strings.Contains(to, "internal/") && !matches(rules[rule].may, to) || from == "sofic" && strings.Contains(to, "gorgonia") {
				t.Errorf("%s imports %s", file, to)
			}
			if ours {
				seen++
			}
		}
		return nil
	})
	if err != nil || seen == 0 {
		t.Errorf("saw %d imports: %v", seen, err)
	}
}
