package cellular

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
)

// Parse reads a network file. An error names the layer and field at fault.
func Parse(data []byte) (*Network, error) {
	data = bytes.TrimPrefix(data, []byte("\xef\xbb\xbf"))
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage))); ok {
		return nil, fmt.Errorf("line %d is not valid JSON: %w", 1+bytes.Count(data[:syntax.Offset], []byte("\n")), syntax)
	}
	// All but the first two only describe the network.
	fields, err := object(data, "layers", "patterns",
		"name", "note", "margin", "windows", "lost_windows", "wrong_windows", "warnings")
	if err != nil {
		return nil, err
	}
	n := &Network{}
	var layers []json.RawMessage
	if err := field(fields, "layers", &layers, "a list of layers"); err != nil {
		return nil, err
	}
	if err := field(fields, "patterns", &n.Patterns, `a list of blocks such as ["-+", "++"]`); err != nil {
		return nil, err
	}
	n.Layers = make([]Layer, len(layers))
	for k, layer := range layers {
		if err := n.Layers[k].UnmarshalJSON(layer); err != nil {
			return nil, fmt.Errorf("layer %d: %w", k+1, err)
		}
	}
	if err := n.Validate(); err != nil {
		return nil, err
	}
	return n, nil
}

// UnmarshalJSON reads a layer strictly, keeping its numbers as written.
func (l *Layer) UnmarshalJSON(data []byte) error {
	fields, err := object(data, "a", "z", "weights", "offsets", "patterns")
	if err != nil {
		return err
	}
	*l = Layer{A: json.Number(fields["a"]), Z: json.Number(fields["z"])}
	if err := field(fields, "offsets", &l.Offsets, "a list of whole numbers"); err != nil {
		return err
	}
	if err := field(fields, "patterns", &l.Patterns, `a list of strings such as "+ --"`); err != nil {
		return err
	}
	if fields["weights"] == nil {
		if l.IsTemplate() && l.A != "" && l.Z != "" {
			return errors.New(`field "weights" is missing; write {} for none`)
		}
		return nil
	}
	weights, err := object(fields["weights"])
	if err != nil {
		return fmt.Errorf(`field "weights": %w`, err)
	}
	l.Weights = map[int]json.Number{}
	for _, key := range slices.Sorted(maps.Keys(weights)) {
		offset, err := strconv.Atoi(key)
		if err != nil {
			return fmt.Errorf(`field "weights": offset %.40q is not a whole number such as "-1"`, key)
		}
		if _, twice := l.Weights[offset]; twice {
			return fmt.Errorf(`field "weights": offset %d is given twice; keep one`, offset)
		}
		l.Weights[offset] = json.Number(weights[key])
	}
	return nil
}

// object splits a JSON object, refusing a key that is repeated or, if any are named, unknown.
func object(data []byte, known ...string) (map[string]json.RawMessage, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if token, err := decoder.Token(); err != nil || token != json.Delim('{') {
		return nil, fmt.Errorf("expected an object in braces, not %s", excerpt(string(data)))
	}
	fields := map[string]json.RawMessage{}
	for decoder.More() {
		token, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		key, _ := token.(string)
		if len(known) > 0 && !slices.Contains(known, key) {
			return nil, fmt.Errorf("unknown field %.40q; use %q", key, known)
		}
		if fields[key] != nil {
			return nil, fmt.Errorf("%.40q is given twice; keep one", key)
		}
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return nil, err
		}
		fields[key] = value
	}
	return fields, nil
}

func field(fields map[string]json.RawMessage, name string, target any, expected string) error {
	if data := fields[name]; data != nil && json.Unmarshal(data, target) != nil {
		return fmt.Errorf("field %q must be %s, not %s", name, expected, excerpt(string(data)))
	}
	return nil
}

// excerpt is the start of some JSON, on one line.
func excerpt(text string) string {
	return fmt.Sprintf("%.40s", bytes.Join(bytes.Fields([]byte(text)), []byte(" ")))
}
