package orient

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/models"
	"github.com/orient/orient/models/autoencoder"
	"github.com/orient/orient/models/orientation"
)

// Model is a model of any kind, with its preprocessing. Exactly one of its first four fields is set.
type Model struct {
	Classifier  *models.Classifier     // from Train
	Lookup      *orientation.Model     // from Construct
	Autoencoder *autoencoder.Model     // from Autoencode
	Hierarchy   *autoencoder.Hierarchy // from Hierarchy

	// Run is how the model was made, or nil if that is not known. Set it to nil if you change the model.
	Run *Run

	path string // that it was loaded from
}

// Load reads a model file of any kind.
func Load(path string) (*Model, error) {
	f, err := models.ReadFile(path)
	if err != nil {
		return nil, err
	}
	m := &Model{path: path}
	switch f.Kind {
	case models.ClassifierKind:
		m.Classifier, err = models.DecodeClassifier(f)
	case orientation.Kind:
		m.Lookup, err = orientation.Decode(f)
	case autoencoder.Kind:
		m.Autoencoder, err = autoencoder.DecodeModel(f)
	case autoencoder.HierarchyKind:
		m.Hierarchy, err = autoencoder.DecodeHierarchy(f)
	default:
		err = fmt.Errorf("%s is of kind %q, which is not a model that this orient can use; "+
			"give a file written by `out`", path, f.Kind)
	}
	if err == nil {
		m.Run, err = decodeRun(f)
	}
	if err != nil {
		return nil, err
	}
	return m, nil
}

// Save writes the model and its Run to a file, atomically.
func (m *Model) Save(path string) error {
	var run json.RawMessage
	if m.Run != nil {
		run, _ = json.Marshal(m.Run) // it holds only text and whole numbers
	}
	switch {
	case m.Classifier != nil:
		return m.Classifier.SaveWithRun(path, run)
	case m.Lookup != nil:
		return m.Lookup.SaveWithRun(path, run)
	case m.Autoencoder != nil:
		return m.Autoencoder.SaveWithRun(path, run)
	}
	return m.Hierarchy.SaveWithRun(path, run)
}

// Kind returns the kind that the model's file states.
func (m *Model) Kind() string {
	switch {
	case m.Classifier != nil:
		return models.ClassifierKind
	case m.Lookup != nil:
		return orientation.Kind
	case m.Autoencoder != nil:
		return autoencoder.Kind
	}
	return autoencoder.HierarchyKind
}

// Schema returns the model's columns, preprocessing and classes.
// The classes of a hierarchy are the paths of its leaves.
func (m *Model) Schema() *datasets.Schema {
	switch {
	case m.Classifier != nil:
		return m.Classifier.Schema
	case m.Lookup != nil:
		return m.Lookup.Schema
	case m.Autoencoder != nil:
		return m.Autoencoder.Schema
	}
	schema := *m.Hierarchy.Split.Schema
	schema.Classes = nil
	for _, path := range m.Hierarchy.Groups(autoencoder.MaxDepth) {
		schema.Classes = append(schema.Classes, path.String())
	}
	return &schema
}

// name is what messages call the model.
func (m *Model) name() string { return cmp.Or(m.path, "this Model") }
