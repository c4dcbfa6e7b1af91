// Package importer reads a dense classifier that another program trained: from ONNX, as PyTorch and skl2onnx
// write one, or from the safetensors of a PyTorch Sequential.
//
// A file is untrusted. Nothing in it is run, every size is checked against the bytes that hold it before
// anything is allocated, and whatever is not understood is refused by name.
package importer

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/internal/memory"
	"github.com/orient/orient/internal/modelfile"
	"github.com/orient/orient/internal/progress"
	"github.com/orient/orient/internal/setting"
	"github.com/orient/orient/models"
)

// Options supplies what a file does not say.
type Options struct {
	// Columns names the inputs, in order, so that tables are matched by name. If it is nil they are
	// x1, x2 and so on, and tables are matched by position.
	Columns []string
	// Classes names the outputs, in order. If it is nil they are the file's own labels, or else 0, 1 and so on.
	Classes []string
	// Label names the column of a table that holds the class. Empty means "label".
	Label string
	// Activation is that of the hidden layers, which safetensors do not record. It must be nil for ONNX.
	Activation *graph.Activation
}

// Read returns the classifier in a file. ONNX may keep its weights in other files of the same folder.
func Read(ctx context.Context, path string, options Options) (*models.Classifier, error) {
	phase := progress.Begin(ctx, "importing "+path, 0)
	defer phase.End()
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("%w; check the path", err)
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file; give an ONNX or safetensors file", path)
	}
	err = memory.Check(bytesPerByte*float64(info.Size()), "importing "+path, "use a machine with more")
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	c, err := Parse(ctx, data, folder(filepath.Dir(path)), options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

// bytesPerByte is the memory that a byte of weights needs: as it was read, in float64, and in a layer.
const bytesPerByte = 6

// folder is a directory from which neither a name nor a symbolic link leads out.
type folder string

func (f folder) Open(name string) (fs.File, error) { return os.OpenInRoot(string(f), name) }

// Stat does not open the file, which could wait for ever on a named pipe.
func (f folder) Stat(name string) (fs.FileInfo, error) {
	root, err := os.OpenRoot(string(f))
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }() // only read
	return root.Stat(name)
}

// Parse is [Read] for a file's contents. External weights are read from beside, which may be nil.
func Parse(ctx context.Context, data []byte, beside fs.FS, options Options) (*models.Classifier, error) {
	var n *network
	var err error
	switch {
	case modelfile.HasHeader(data):
		n, err = readSequential(ctx, data, options.Activation)
	case bytes.HasPrefix(data, []byte("PK\x03\x04")), bytes.HasPrefix(data, []byte{0x80}):
		err = errors.New("it is a pickle or an archive, as from torch.save, and reading one can run its code; " +
			"write it with torch.onnx.export or safetensors.torch.save_file")
	case options.Activation != nil:
		err = setting.Errorf("`activation` is for safetensors, and ONNX names its own; leave it out")
	default:
		n, err = readONNX(ctx, data, beside)
	}
	if err != nil {
		return nil, err
	}
	return n.classifier(ctx, options)
}

// network is what a file holds. All but its layers may be nil.
type network struct {
	layers             []models.Layer
	shift, scale, fill []float32
	columns, classes   []string
	logistic           bool // the file itself says that a single output is the log odds of the second class
}

func (n *network) classifier(ctx context.Context, options Options) (*models.Classifier, error) {
	c := &models.Classifier{Network: &models.Network{Layers: n.layers}}
	if err := c.Network.Validate(); err != nil {
		return nil, err
	}
	if err := n.scoreEachClass(ctx); err != nil {
		return nil, err
	}
	widths := c.Network.Architecture()
	columns, err := names("columns", "inputs", widths[0], options.Columns, n.columns, func(i int) string {
		return "x" + strconv.Itoa(i+1)
	})
	if err != nil {
		return nil, err
	}
	classes, err := names("classes", "classes", widths[len(widths)-1], options.Classes, n.classes, strconv.Itoa)
	if err != nil {
		return nil, err
	}
	label := cmp.Or(options.Label, "label")
	if slices.Contains(columns, label) {
		return nil, setting.Errorf("%q names both an input and the class column; give another `label`", label)
	}
	if n.shift == nil {
		n.shift, n.scale = make([]float32, len(columns)), slices.Repeat([]float32{1}, len(columns))
	}
	if n.fill == nil {
		n.fill = slices.Clone(n.shift)
	}
	c.Schema = &datasets.Schema{Label: label, Classes: classes, Fill: n.fill, Shift: n.shift, Scale: n.scale}
	c.Schema.Layout.Header = options.Columns != nil || n.columns != nil
	c.Schema.Layout.Fields = append(slices.Clone(columns), label)
	for _, name := range columns {
		c.Schema.Columns = append(c.Schema.Columns, datasets.Column{Name: name})
	}
	if err := c.Validate(); err != nil {
		return nil, err
	}
	return c, nil
}

// scoreEachClass makes the last layer give a score for each class. A single output z becomes the scores 0 and z,
// whose softmax is the sigmoid of z.
func (n *network) scoreEachClass(ctx context.Context) error {
	last := &n.layers[len(n.layers)-1]
	single := len(last.Bias) == 1
	if last.Activation == graph.Sigmoid {
		last.Activation, n.logistic = graph.Linear, true
		if !single {
			progress.Warnf(ctx, "the last sigmoid was left off: the class is the same, "+
				"but probabilities are now a softmax")
		}
	}
	if !single {
		return nil
	}
	if last.Activation != graph.Linear {
		return fmt.Errorf("its one output ends in %v, so it is neither a log odds nor a probability; "+
			"export a classifier that ends in a linear layer or a sigmoid", last.Activation)
	}
	if !n.logistic {
		progress.Warnf(ctx, "the network has one output, which was taken for the log odds of the second of two classes")
	}
	last.Weight.Rows, last.Weight.Data = 2, append(make([]float32, last.Weight.Cols), last.Weight.Data...)
	last.Bias = []float32{0, last.Bias[0]}
	return nil
}

// names returns those that the user gave, or else those in the file, or else numbered ones.
func names(option, what string, count int, given, stored []string, numbered func(int) string) ([]string, error) {
	switch {
	case given != nil && len(given) != count:
		return nil, fmt.Errorf("the network has %d %s, and `%s` names %d; name each, in order",
			count, what, option, len(given))
	case slices.Contains(given, "") || len(slices.Compact(slices.Sorted(slices.Values(given)))) < len(given):
		return nil, setting.Errorf("`%s` has a name that is empty or repeated; give each its own", option)
	case given != nil:
		return slices.Clone(given), nil
	case stored != nil && (len(stored) != count || slices.Contains(stored, "")):
		return nil, fmt.Errorf("the file does not have a name for each of its %d %s; give `%s`", count, what, option)
	case stored != nil:
		return stored, nil
	}
	list := make([]string, count)
	for i := range list {
		list[i] = numbered(i)
	}
	return list, nil
}
