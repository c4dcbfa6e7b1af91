package trained

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/orient/orient/sofic/cellular"
)

// Lesson is a network with layers still to be learned. A template is kept, a
// layer of local patterns is trained to admit exactly those, and the layers that
// have only offsets are trained together on the examples.
type Lesson struct {
	Layers   []cellular.Layer `json:"layers"`
	Examples []Example        `json:"examples,omitempty"`
}

// Example is a row of layer 1 and the row of the last layer above it, in - and +.
// Cells of the output that depend on cells past the input's ends are not used.
// For a network of one layer there is no input, and the output is a row it must admit.
type Example struct {
	Input  string `json:"input,omitempty"`
	Output string `json:"output"`
}

// ParseLesson reads a lesson's file. An error names the layer and field at fault.
func ParseLesson(data []byte) (*Lesson, error) {
	var file struct {
		Layers     []json.RawMessage
		Examples   []Example
		Patterns   json.RawMessage
		Name, Note string
		Warnings   []string // of the command that printed the file
	}
	data = bytes.TrimPrefix(data, []byte("\xef\xbb\xbf"))
	if !json.Valid(data) {
		_, err := cellular.Parse(data) // which names the line
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&file); err != nil {
		return nil, fmt.Errorf(`expected "layers" and perhaps "examples", each with "input" and "output": %w`, err)
	}
	if file.Patterns != nil {
		return nil, errors.New(`patterns of all layers at once do not say what each layer must do; give each of the "layers" its "offsets" and "patterns"`)
	}
	lesson := &Lesson{Layers: make([]cellular.Layer, len(file.Layers)), Examples: file.Examples}
	for k, layer := range file.Layers {
		if err := lesson.Layers[k].UnmarshalJSON(layer); err != nil {
			return nil, fmt.Errorf("layer %d: %w", k+1, err)
		}
	}
	if err := lesson.validate(); err != nil {
		return nil, err
	}
	return lesson, nil
}

// open reports whether a layer has only its offsets.
func open(l cellular.Layer) bool { return l.Offsets != nil && l.Patterns == nil }

func (l *Lesson) validate() error {
	n := cellular.Network{Layers: slices.Clone(l.Layers)}
	for k, layer := range n.Layers {
		wanted := len(l.Examples) > 0 && (k > 0 || len(n.Layers) == 1)
		switch {
		case wanted && (!open(layer) || len(layer.Offsets) == 0):
			return fmt.Errorf(`layer %d: it is learned from the examples, so give it only "offsets", such as [-1, 0, 1]`, k+1)
		case !wanted && open(layer) && len(l.Examples) > 0:
			return errors.New(`layer 1: it stands for the input, so give it a template; {"a": 2, "z": 0, "weights": {}} admits every input`)
		case wanted:
			n.Layers[k].Patterns = []string{}
		}
	}
	if err := n.Validate(); err != nil {
		return err
	}
	if !slices.ContainsFunc(l.Layers, func(l cellular.Layer) bool { return !l.IsTemplate() }) {
		return errors.New(`every layer has a template, so there is nothing to learn; give one "offsets", with "patterns" or "examples"`)
	}
	for i, e := range l.Examples {
		switch {
		case e.Output == "" || strings.Trim(e.Input+e.Output, "-+") != "":
			return fmt.Errorf(`example %d: write "input" and "output" in - and +`, i+1)
		case len(l.Layers) == 1 && e.Input != "":
			return fmt.Errorf(`example %d: one layer has no "input"; put a layer for the input first`, i+1)
		case len(l.Layers) > 1 && len(e.Input) != len(e.Output):
			return fmt.Errorf(`example %d: "input" has %d cells and "output" %d; give both one length`, i+1, len(e.Input), len(e.Output))
		}
	}
	return nil
}

// seenPatterns returns a lone layer with the local patterns of the examples.
func (l *Lesson) seenPatterns() (cellular.Layer, error) {
	layer := l.Layers[0]
	cells := slices.Compact(slices.Sorted(slices.Values(append([]int{0}, layer.Offsets...))))
	for _, e := range l.Examples {
		for i := -cells[0]; i+cells[len(cells)-1] < len(e.Output); i++ {
			var pattern []byte
			for _, offset := range cells {
				pattern = append(pattern, e.Output[i+offset])
			}
			layer.Patterns = append(layer.Patterns, string(pattern))
		}
	}
	if layer.Patterns == nil {
		return layer, errors.New("no example is as long as the layer's window; give longer ones")
	}
	return layer, nil
}
