package picture

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/orient/orient/sofic"
)

// Names returns short, printable names for an alphabet. The states of a wide
// hidden layer, which have a character for each unit, become s1, s2 and so on.
func Names(alphabet []string) []string {
	wide := !slices.ContainsFunc(alphabet, func(s string) bool { return len(s) <= 4 || strings.Trim(s, "-0+") != "" })
	names := make([]string, len(alphabet))
	for i, symbol := range alphabet {
		if names[i] = printable(symbol); wide {
			names[i] = fmt.Sprint("s", i+1)
		}
	}
	return names
}

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return unicode.ReplacementChar
		}
		return r
	}, fmt.Sprintf("%.200s", text))
}

// Graphviz expands escapes such as \N, and entities such as &lt;, even between quotes.
var dotEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `&`, `&amp;`)

// DOT writes the graph of every layer as one Graphviz file.
func DOT(w io.Writer, analysis *sofic.Analysis) error {
	out := bufio.NewWriter(w)
	fmt.Fprintln(out, "digraph shifts {\n  rankdir=LR;\n  node [shape=circle];")
	for _, layer := range analysis.Layers {
		k, names := layer.Layer, Names(layer.Graph.Alphabet)
		fmt.Fprintf(out, "  subgraph cluster_%d {\n    label=\"%s\";\n", k, graphTitle(layer))
		if layer.Unknown {
			fmt.Fprintf(out, "    l%d [shape=plaintext, label=\"over budget\"];\n", k)
		} else if layer.Graph.States == 0 {
			fmt.Fprintf(out, "    l%d [shape=plaintext, label=\"no states\"];\n", k)
		}
		for s := range layer.Graph.States {
			fmt.Fprintf(out, "    l%d_%d [label=\"%d\"];\n", k, s, s)
		}
		for _, e := range layer.Graph.Edges {
			fmt.Fprintf(out, "    l%d_%d -> l%d_%d [label=\"%s\"];\n", k, e.From, k, e.To, dotEscaper.Replace(names[e.Label]))
		}
		fmt.Fprintln(out, "  }")
	}
	fmt.Fprintln(out, "}")
	return out.Flush()
}

func graphTitle(layer sofic.Layer) string {
	switch {
	case layer.Unknown:
		return fmt.Sprintf("Layer %d: unknown", layer.Layer)
	case layer.Entropy == nil:
		return fmt.Sprintf("Layer %d: empty", layer.Layer)
	case layer.Irreducible:
		return fmt.Sprintf("Layer %d: Fischer cover", layer.Layer)
	}
	return fmt.Sprintf("Layer %d: essential part of the minimal automaton", layer.Layer)
}
