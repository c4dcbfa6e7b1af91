package importer_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/graph/cpu"
	"github.com/orient/orient/models"
	"github.com/orient/orient/models/importer"
	"github.com/orient/orient/models/onnx"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

func ExampleRead() {
	c, err := importer.Read(context.Background(), "testdata/named.onnx", importer.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(c.Network.Architecture(), c.Schema.Inputs(), c.Schema.Classes)
	// Output: 4-5-4-3 [x1 x2 x3 x4] [ash elm oak]
}

// The files and their probabilities were written by PyTorch and scikit-learn: see .ci/imports.py.
func TestFilesGiveTheirMakersProbabilities(t *testing.T) {
	var expected struct {
		Rows  [][]float32
		Cases []struct {
			File          string
			Activation    *graph.Activation
			Classes       []string
			Probabilities [][]float64
		}
	}
	err := json.Unmarshal(must(os.ReadFile("testdata/expected.json")), &expected)
	if err != nil || len(expected.Cases) == 0 {
		t.Fatal(err)
	}
	for _, want := range expected.Cases {
		c, err := importer.Read(t.Context(), "testdata/"+want.File, importer.Options{Activation: want.Activation})
		if err != nil || !slices.Equal(c.Schema.Classes, want.Classes) {
			t.Errorf("%s: %v, or not the classes %v", want.File, err, want.Classes)
			continue
		}
		rows := &datasets.Dataset{Columns: c.Schema.Columns}
		rows.X = datasets.Matrix{Rows: len(expected.Rows), Cols: 4, Data: slices.Concat(expected.Rows...)}
		scores := must(c.Network.Apply(t.Context(), cpu.Backend{}, must(c.Schema.Encode(rows))))
		for row, p := range want.Probabilities {
			for class, score := range scores.Row(row) {
				logOdds := float64(score - scores.Row(row)[0])
				if math.Abs(logOdds-math.Log(p[class]/p[0])) > 1e-5 {
					t.Errorf("%s, row %d: the scores %v do not give %v", want.File, row, scores.Row(row), p)
				}
			}
		}
	}
}

func TestOurOwnExportComesBack(t *testing.T) {
	iris := must(datasets.Open(t.Context(), "../../examples/iris.csv", datasets.Options{})).Train
	start := models.Random{Architecture: models.Architecture{4, 5, 3}, Activation: graph.HardTanh, Gain: 0.3}
	c := must(start.Classifier(iris))
	var file bytes.Buffer
	if err := onnx.WriteClassifier(&file, c); err != nil {
		t.Fatal(err)
	}
	back := must(importer.Parse(t.Context(), file.Bytes(), nil, importer.Options{}))
	kept := func(c *models.Classifier) []any {
		return []any{c.Network, c.Schema.Inputs(), c.Schema.Classes, c.Schema.Fill, c.Schema.Shift, c.Schema.Scale}
	}
	if !reflect.DeepEqual(kept(back), kept(c)) {
		t.Errorf("got %v, want %v", kept(back), kept(c))
	}
}

// These write ONNX by the field numbers of onnx.proto.
func nested(number protowire.Number, parts ...[]byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), slices.Concat(parts...))
}

func integer(number protowire.Number, n int64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(nil, number, protowire.VarintType), uint64(n))
}

func text(number protowire.Number, s string) []byte { return nested(number, []byte(s)) }

func attribute(name string, n int64) []byte { return nested(5, text(1, name), integer(3, n)) }

// node reads "output = Op input input".
func node(line string, attributes ...[]byte) []byte {
	words := strings.Fields(line)
	fields := append(attributes, text(2, words[0]), text(4, words[2]))
	for _, input := range words[3:] {
		fields = append(fields, text(1, input))
	}
	return nested(1, fields...)
}

func raw(numbers ...float32) []byte {
	return nested(9, must(binary.Append(nil, binary.LittleEndian, numbers)))
}

func external(location, offset string) []byte {
	pair := func(key, value string) []byte { return nested(13, text(1, key), text(2, value)) }
	return slices.Concat(pair("location", location), pair("offset", offset))
}

func tensor(name string, data []byte, shape ...int64) []byte {
	fields := [][]byte{text(8, name), integer(2, 1), data}
	for _, side := range shape {
		fields = append(fields, integer(1, side))
	}
	return nested(5, fields...)
}

// model has the input x of two columns, the output y, a 2 x 2 matrix w, and the scalars zero and two.
func model(parts ...[]byte) []byte {
	shape := nested(2, nested(1, nested(2, nested(1), nested(1, integer(1, 2)))))
	return nested(7, nested(11, text(1, "x"), shape), nested(12, text(1, "y")),
		tensor("w", raw(1, 2, 3, 4), 2, 2), tensor("zero", raw(0)), tensor("two", raw(2)), slices.Concat(parts...))
}

func sequential(shapes map[string][]int) []byte {
	header, size := map[string]any{}, 0
	for name, shape := range shapes {
		count := 1
		for _, side := range shape {
			count *= side
		}
		header[name] = map[string]any{"dtype": "F32", "shape": shape, "data_offsets": []int{size, size + 4*count}}
		size += 4 * count
	}
	text := must(json.Marshal(header))
	return slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(text))), text, make([]byte, size))
}

var refusals = []struct {
	want string
	file []byte
}{
	{`"Conv", "LeakyRelu"`, model(node("h = LeakyRelu x"), node("y = Conv h w"))},
	{`"com.example.Relu"`, model(node("h = MatMul x w"), node("y = Relu h", text(7, "com.example")))},
	{"node 2, Add", model(node("h = MatMul x w"), node("y = Add h x"))}, // a residual
	{"node 3, Add", model(node("h = MatMul x w"), node("r = Relu h"), node("y = Add r two"))},
	{"node 2, Add", model(node("h = MatMul x w"), node("y = Add h w"))},
	{"node 1, MatMul", model(node("y = MatMul w x"))},
	{"node 1, Gemm", model(node("y = Gemm x w", attribute("transA", 1)))},
	{"node 2, Softmax", model(node("h = MatMul x w"), node("y = Softmax h", attribute("axis", 0)))},
	{"node 3, MatMul", model(node("h = MatMul x w"), node("p = Softmax h"), node("y = MatMul p w"))},
	{"node 2, ArgMax", model(node("h = MatMul x w"), node("y = ArgMax h"))},
	{"node 2, Cast", model(node("h = MatMul x w"), node("y = Cast h", attribute("to", 7)))},
	{"clips to [0 2]", model(node("h = MatMul x w"), node("y = Clip h zero two"))},
	{"not positive", model(node("s = Div x zero"), node("y = MatMul s w"))},
	{`output "h"`, model(node("h = MatMul x w"), node("y = MatMul h w"), nested(12, text(1, "h")))},
	{`output "y"`, model(node("y = Identity x"))},
	{`nothing before it gives "y"`, model(node("y = MatMul y w"))},
	{"take 1 inputs", model(tensor("v", raw(1, 2), 1, 2), node("y = MatMul x v"))},
	{"not a finite number", model(tensor("v", raw(1, 2, 3, float32(math.NaN())), 2, 2), node("y = MatMul x v"))},
	{"does not hold", model(tensor("v", raw(1), 2, 1<<30), node("y = MatMul x v"))},
	{"does not hold", model(tensor("v", raw(), 1<<32, 1<<32), node("y = MatMul x v"))},
	{"no dense layer has", model(tensor("v", raw(1), -1, -1), node("y = MatMul x v"))},
	{"not beside", model(tensor("v", external("../secret", "0"), 2, 2), node("y = MatMul x v"))},
	{"not a file in the same folder", model(tensor("v", external("link", "0"), 2, 2), node("y = MatMul x v"))},
	{"does not fit", model(tensor("v", external("weights", "1"), 2, 2), node("y = MatMul x v"))},
	{"does not fit", model(tensor("v", external("weights", "0"), 2, 1<<40), node("y = MatMul x v"))},
	{"far more numbers", model(tensor("u", raw(make([]float32, 200)...), 2, 100), node("y = MatMul x u"),
		tensor("v", raw(make([]float32, 1e4)...), 100, 100), bytes.Repeat(node("y = MatMul y v"), 5000))},
	{"neither ONNX nor", model(node("y = MatMul x w"))[:60]},
	{"neither ONNX nor", []byte("x1,x2\n1,2\n")},
	{"neither ONNX nor", nil},
	{"pickle", []byte("PK\x03\x04")},
	{"give `activation`", sequential(map[string][]int{"0.weight": {3, 2}, "2.weight": {2, 3}})},
	{`"1.running_mean"`, sequential(map[string][]int{"0.weight": {3, 2}, "1.running_mean": {3}})},
	{`"1.weight" has the shape [3]`, sequential(map[string][]int{"0.weight": {3, 2}, "1.weight": {3}})},
	{"has the shape [0 1099511627776]", sequential(map[string][]int{"0.weight": {0, 1 << 40}})},
	{`"head.0.weight"`, sequential(map[string][]int{"body.0.weight": {3, 2}, "head.0.weight": {2, 3}})},
	{"not a plain chain", sequential(map[string][]int{"0.weight": {3, 2}, "1.weight": {2, 4}})},
	{"cut short", sequential(map[string][]int{"0.weight": {30, 20}})[:100]},
}

func TestRefusalsNameTheirCauseAndAllocateLittle(t *testing.T) {
	outer := t.TempDir()
	folder := filepath.Join(outer, "model")
	write := func(path string, data []byte) {
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Mkdir(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	write(filepath.Join(outer, "secret"), make([]byte, 16))
	write(filepath.Join(folder, "weights"), make([]byte, 16))
	_ = os.Symlink("../secret", filepath.Join(folder, "link")) // where that is not allowed, the file is simply missing
	for _, c := range refusals {
		write(filepath.Join(folder, "file"), c.file)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := importer.Read(t.Context(), filepath.Join(folder, "file"), importer.Options{})
		runtime.ReadMemStats(&after)
		if !strings.Contains(fmt.Sprint(err), c.want) || after.TotalAlloc-before.TotalAlloc > 32<<20 {
			t.Errorf("got %v after allocating %d bytes, want %q", err, after.TotalAlloc-before.TotalAlloc, c.want)
		}
	}
}

func TestNames(t *testing.T) {
	file := model(node("y = MatMul x w"))
	named := importer.Options{Columns: []string{"b", "a"}, Classes: []string{"no", "yes"}}
	c := must(importer.Parse(t.Context(), file, nil, named))
	got := fmt.Sprint(c.Schema.Inputs(), c.Schema.Classes, c.Network.Weights())
	if got != "[b a] [no yes] [1 3 2 4 0 0]" {
		t.Errorf("got %s", got)
	}
	for want, options := range map[string]importer.Options{
		"2 inputs, and `columns` names 1": {Columns: []string{"a"}},
		"empty or repeated":               {Classes: []string{"a", "a"}},
		"another `label`":                 {Label: "x1"},
		"ONNX names its own":              {Activation: new(graph.Tanh)},
	} {
		_, err := importer.Parse(t.Context(), file, nil, options)
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// Whatever the bytes, the result is an error or a sound classifier no larger than its file allows.
func FuzzParse(f *testing.F) {
	for _, path := range must(filepath.Glob("testdata/*.[os]*")) {
		f.Add(must(os.ReadFile(path)), strings.HasSuffix(path, "safetensors"))
	}
	for _, c := range refusals {
		f.Add(c.file[:min(len(c.file), 4096)], false)
	}
	f.Fuzz(func(t *testing.T, data []byte, withActivation bool) {
		var options importer.Options
		if withActivation {
			options.Activation = new(graph.ReLU)
		}
		c, err := importer.Parse(t.Context(), data, os.DirFS("testdata"), options)
		if err == nil && (c.Validate() != nil || c.Network.Architecture().Weights() > 16*len(data)+1<<18) {
			t.Errorf("imported %v: %v", c.Network.Architecture(), c.Validate())
		}
	})
}
