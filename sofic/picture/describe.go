package picture

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/orient/orient/sofic"
)

// Fact is one figure of a layer, in words.
type Fact struct{ Name, Value string }

// Describe puts a layer's figures into words.
func Describe(layer sofic.Layer) []Fact {
	if layer.Unknown {
		return []Fact{{"shift", "unknown"}, {"omitted", strings.Join(layer.Omitted, "; ")}}
	}
	if layer.Entropy == nil {
		return []Fact{{"shift", "empty: no pattern extends for ever both ways"}}
	}
	entropy := fmt.Sprintf("%.12f", *layer.Entropy)
	if layer.Polynomial != nil {
		entropy += ", the log of the largest root of " + shortened(layer.Polynomial.String())
	}
	facts := []Fact{{"shift", kind(layer)}, {"entropy", entropy}, {"words", counts(layer.Words)}, {"periodic points", counts(layer.Periodic)}}
	if layer.Zeta != nil {
		facts = append(facts, Fact{"zeta function", shortened(layer.Zeta.String())})
	}
	if layer.Forbidden != nil {
		facts = append(facts, Fact{"forbidden", forbidden(layer)})
	}
	graph := "states in the essential part of the minimal automaton"
	if layer.Irreducible {
		graph = "states in the Fischer cover"
	}
	if layer.Graph.States == 1 {
		graph = strings.Replace(graph, "states", "state", 1)
	}
	facts = append(facts, Fact{"graph", fmt.Sprintf("%d %s, over an alphabet of %d", layer.Graph.States, graph, len(layer.Graph.Alphabet))})
	for _, omitted := range layer.Omitted {
		facts = append(facts, Fact{"omitted", omitted})
	}
	return facts
}

func kind(layer sofic.Layer) string {
	parts := []string{"strictly sofic", "reducible"}
	if layer.Memory != nil {
		parts[0] = fmt.Sprintf("finite type with memory %d", *layer.Memory)
	}
	if layer.Mixing {
		parts[1] = "irreducible, mixing"
	} else if layer.Irreducible {
		parts[1] = "irreducible, not mixing"
	}
	if layer.Period != nil {
		parts = append(parts, fmt.Sprint("period ", *layer.Period))
	}
	return strings.Join(parts, ", ")
}

func counts(numbers []*big.Int) string { return strings.Trim(fmt.Sprint(numbers), "[]") }

func shortened(text string) string {
	if len(text) > 100 {
		return text[:100] + " ..."
	}
	return text
}

func forbidden(layer sofic.Layer) string {
	const shown = 8
	all, names := layer.Forbidden.Words, Names(layer.Graph.Alphabet)
	var words []string
	for _, word := range all[:min(shown, len(all))] {
		named := make(sofic.Word, len(word))
		for i, symbol := range word {
			named[i] = names[slices.Index(layer.Graph.Alphabet, symbol)]
		}
		words = append(words, named.String())
	}
	switch {
	case layer.StrictlySofic:
		words = append(words, "and infinitely many more")
	case len(all) > shown || !layer.Forbidden.Complete:
		words = append(words, "and more")
	case len(all) == 0:
		return "nothing"
	}
	return strings.Join(words, ", ")
}
