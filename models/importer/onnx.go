package importer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// The fields of the other messages, as onnx.proto numbers them.
const (
	modelProducer, modelGraph, modelProperties = 2, 7, 14

	graphNodes, graphInitializers, graphInputs, graphOutputs = 1, 5, 11, 12

	nodeInputs, nodeOutputs, nodeOp, nodeAttributes, nodeDomain = 1, 2, 4, 5, 7

	attributeName, attributeFloat, attributeInteger, attributeTensor = 1, 2, 3, 5
	attributeFloats, attributeIntegers, attributeStrings             = 7, 8, 9

	infoName, infoType, typeTensor, tensorShape, shapeSides, sideValue = 1, 2, 1, 2, 1, 1
)

// onnxGraph runs a graph on symbols: each value stands for a stage of a dense classifier, or is a constant.
type onnxGraph struct {
	wire
	values       map[string]value
	initializers map[string]message // those not yet read

	beside        fs.FS
	opened        map[string]bool // the external files
	stored, spent float64         // the bytes of all the files, and the numbers made from them
}

// node is one operation, with its inputs.
type node struct {
	graph      *onnxGraph
	in         []value
	attributes map[string]message
}

func readONNX(ctx context.Context, data []byte, beside fs.FS) (*network, error) {
	g := &onnxGraph{values: map[string]value{}, initializers: map[string]message{}}
	g.beside, g.opened, g.stored = beside, map[string]bool{}, float64(len(data))
	model := g.parse(data)
	n, err := g.run(ctx, g.path(model, modelGraph))
	if g.err != nil { // whatever else went wrong followed from it
		return nil, g.err
	}
	if err != nil || model.text(modelProducer) != "orient" {
		return n, err
	}
	// orient's own exports list their names.
	properties := g.properties(model, modelProperties)
	err = errors.Join(json.Unmarshal([]byte(properties["inputs"]), &n.columns),
		json.Unmarshal([]byte(properties["classes"]), &n.classes))
	if err != nil {
		return nil, errMalformed
	}
	return n, nil
}

// properties reads a repeated pair of a key and a value.
func (g *onnxGraph) properties(m message, number protowire.Number) map[string]string {
	properties := map[string]string{}
	for _, data := range m.all(number) {
		pair := g.parse(data)
		properties[pair.text(1)] = pair.text(2)
	}
	return properties
}

func (g *onnxGraph) run(ctx context.Context, graph message) (*network, error) {
	var nodes []message
	unknown := map[string]bool{}
	for _, data := range graph.all(graphNodes) {
		m := g.parse(data)
		nodes = append(nodes, m)
		if operations[opName(m)] == nil {
			unknown[fmt.Sprintf("%.60q", opName(m))] = true
		}
	}
	if len(nodes) == 0 {
		return nil, errMalformed
	}
	if len(unknown) > 0 {
		return nil, fmt.Errorf("it uses %.300s, which cannot be imported; a dense classifier is linear layers "+
			"with ReLU, hard tanh, tanh or sigmoid between them", strings.Join(slices.Sorted(maps.Keys(unknown)), ", "))
	}
	for _, data := range graph.all(graphInitializers) {
		m := g.parse(data)
		g.initializers[m.text(tensorName)] = m
	}
	if err := g.readInput(graph); err != nil {
		return nil, err
	}
	for i, m := range nodes { // ONNX lists a node after those that it reads
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := g.runNode(m); err != nil {
			return nil, fmt.Errorf("node %d, %s: %w", i+1, opName(m), err)
		}
	}
	return g.readOutputs(graph)
}

// opName is a node's operation, after its domain unless that is the standard one.
func opName(m message) string {
	domain := m.text(nodeDomain)
	if domain == "" || domain == "ai.onnx" {
		return m.text(nodeOp)
	}
	return domain + "." + m.text(nodeOp)
}

func (g *onnxGraph) readInput(graph message) error {
	for _, data := range graph.all(graphInputs) {
		info := g.parse(data)
		_, constant := g.initializers[info.text(infoName)]
		if constant {
			continue
		}
		input := value{stage: stageInputs, shift: []float64{0}, scale: []float64{1}}
		for _, side := range g.path(info, infoType, typeTensor, tensorShape).all(shapeSides) {
			input.shape = append(input.shape, float64(max(g.parse(side).integer(sideValue), 0)))
		}
		if len(g.values) > 0 || len(input.shape) == 0 || len(input.shape) > 8 {
			return errors.New("the graph must have one input, a batch of rows of numbers")
		}
		g.values[info.text(infoName)] = input
	}
	return nil
}

func (g *onnxGraph) runNode(m message) error {
	n := &node{graph: g, attributes: map[string]message{}}
	inputs, outputs := m.texts(nodeInputs), m.texts(nodeOutputs)
	if len(inputs) > 3 || len(outputs) == 0 {
		return errMisplaced
	}
	n.in = make([]value, 3) // one that is left out is absent
	for i, name := range inputs {
		var err error
		n.in[i], err = g.value(name)
		if err != nil {
			return err
		}
		if n.in[i].constant != nil {
			// An operation may copy a constant, but does no more work than that.
			err = g.spend(float64(len(n.in[i].constant.numbers) + len(n.in[i].constant.texts)))
		}
		if err := errors.Join(err, g.spend(float64(n.in[i].width()))); err != nil {
			return err
		}
	}
	for _, data := range m.all(nodeAttributes) {
		attribute := g.parse(data)
		n.attributes[attribute.text(attributeName)] = attribute
	}
	result, err := operations[opName(m)](n)
	g.values[outputs[0]] = result
	return err
}

// value looks up a name, and reads a constant when it is first needed.
func (g *onnxGraph) value(name string) (value, error) {
	v, made := g.values[name]
	if made || name == "" {
		return v, nil
	}
	m, stored := g.initializers[name]
	if !stored {
		return value{}, fmt.Errorf("nothing before it gives %.60q; export the network with its weights", name)
	}
	t, err := g.readTensor(m)
	if err != nil {
		return value{}, fmt.Errorf("tensor %.60q: %w", name, err)
	}
	g.values[name] = constant(t)
	return g.values[name], nil
}

// readOutputs returns the network of which every output is the scores, the probabilities or the class.
func (g *onnxGraph) readOutputs(graph message) (*network, error) {
	var whole value
	for _, data := range graph.all(graphOutputs) {
		name := g.parse(data).text(infoName)
		v := g.values[name]
		if v.top == nil || v.stage == stageComplement || whole.top != nil && !v.top.sameAs(whole.top) {
			return nil, fmt.Errorf("output %.60q is not the scores or the class of one dense classifier", name)
		}
		if whole.classes == nil {
			whole = v
		}
	}
	if whole.top == nil {
		return nil, errMalformed
	}
	return whole.network(), nil
}

// integer returns an attribute, or its default.
func (n *node) integer(name string, otherwise int64) int64 {
	m, given := n.attributes[name]
	if !given {
		return otherwise
	}
	return m.integer(attributeInteger)
}

// number returns an attribute, or its default.
func (n *node) number(name string, otherwise float64) float64 {
	m, given := n.attributes[name]
	if !given {
		return otherwise
	}
	data := m.last(attributeFloat)
	if len(data) != binary32.size {
		return 0
	}
	return binary32.read(data)
}

// list returns an attribute that is a list of floats, integers or texts, or nil if it is empty or absent.
func (n *node) list(name string) *tensor {
	m := n.attributes[name]
	t, floats := &tensor{texts: m.texts(attributeStrings)}, m.joined(attributeFloats)
	if len(floats) > 0 && len(floats)%binary32.size == 0 {
		t.numbers = binary32.decode(floats)
	}
	for _, whole := range n.graph.integers(m, attributeIntegers) {
		t.numbers = append(t.numbers, float64(whole))
	}
	t.shape = []int64{int64(len(t.numbers) + len(t.texts))}
	if t.shape[0] == 0 {
		return nil
	}
	return t
}
