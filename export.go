package orient

import (
	"context"
	"fmt"
	"io"

	"github.com/orient/orient/internal/atomicfile"
	"github.com/orient/orient/internal/progress"
	"github.com/orient/orient/models/onnx"
)

// Export is the result of [Model.Export].
type Export struct {
	Inputs   []string `json:"inputs"` // the columns of the ONNX model's one input
	Outputs  []string `json:"outputs"`
	Warnings []string `json:"warnings"`
}

// Export writes a classifier or an autoencoder, with its preprocessing, to an ONNX file.
func (m *Model) Export(ctx context.Context, path string) (*Export, error) {
	ctx, warnings := progress.Collect(ctx)
	r := &Export{Inputs: m.Schema().Inputs(), Outputs: []string{"scores"}}
	var write func(io.Writer) error
	switch {
	case m.Classifier != nil:
		write = func(w io.Writer) error { return onnx.WriteClassifier(w, m.Classifier) }
	case m.Lookup != nil:
		write = func(w io.Writer) error { return onnx.WriteLookup(w, m.Lookup) }
	case m.Autoencoder != nil:
		write = func(w io.Writer) error { return onnx.WriteAutoencoder(w, m.Autoencoder) }
		r.Outputs = []string{"reconstruction", "codes"}
	default:
		return nil, fmt.Errorf("%s holds a %s, which has no ONNX form; export a model from train, construct or autoencode",
			m.name(), m.Kind())
	}
	if err := atomicfile.Write(path, write); err != nil {
		return nil, err
	}
	if len(r.Inputs) != len(m.Schema().Columns) {
		progress.Notef(ctx, "the model has text columns; "+
			"give the ONNX model a 0 or 1 for each category, in the order of its features")
	}
	r.Warnings = warnings.List()
	return r, nil
}

// String returns the table that the command prints.
func (r *Export) String() string {
	return aligned(func(w io.Writer) {
		fmt.Fprintf(w, "features\t%s\noutputs\t%s\n", nameList(r.Inputs), nameList(r.Outputs))
	})
}
