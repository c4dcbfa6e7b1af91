package picture_test

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/orient/orient/sofic"
	"github.com/orient/orient/sofic/picture"
)

var awkward = []string{`<b>&lt;`, `a"];x->y`, `\N\`}

func analysis(t *testing.T) *sofic.Analysis {
	t.Helper()
	a, err := sofic.Analyze(t.Context(), sofic.Full(awkward...).Stack(), sofic.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return a
}

// wantNames parses SVG, and looks for each name as the whole text of an element.
func wantNames(t *testing.T, svg []byte) {
	t.Helper()
	var texts []string
	for decoder := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatal(err)
		}
		if text, ok := token.(xml.CharData); ok {
			texts = append(texts, string(text))
		}
	}
	for _, name := range awkward {
		if !slices.Contains(texts, name) {
			t.Errorf("%q is not among the texts %q", name, texts)
		}
	}
}

func TestNamesStayTextInGraphviz(t *testing.T) {
	if _, err := exec.LookPath("dot"); err != nil {
		t.Skip("Graphviz is not installed")
	}
	var file bytes.Buffer
	if err := picture.DOT(&file, analysis(t)); err != nil {
		t.Fatal(err)
	}
	dot := exec.CommandContext(t.Context(), "dot", "-Tsvg")
	dot.Stdin = &file
	svg, err := dot.Output()
	if err != nil {
		t.Fatal(err)
	}
	wantNames(t, svg)
}

func TestNamesStayTextInAMosaic(t *testing.T) {
	var file bytes.Buffer
	if err := picture.Mosaic(&file, []sofic.Word{awkward, {"+", "-", "\x00"}}); err != nil {
		t.Fatal(err)
	}
	wantNames(t, file.Bytes())
}

func TestNamesStayTextInAReport(t *testing.T) {
	path := filepath.Join(t.TempDir(), "report.html")
	if err := (picture.Report{Title: "<b>", Analysis: analysis(t), Mosaics: [][]sofic.Word{{awkward}}}).Save(path); err != nil {
		t.Fatal(err)
	}
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if text := string(page); strings.Contains(text, "<b>") || strings.Count(text, "&lt;b&gt;&amp;lt;") < 2 {
		t.Errorf("the graph and the mosaic's legend should each show the name as text:\n%s", page)
	}
}
