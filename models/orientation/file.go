package orientation

import (
	"errors"
	"fmt"
	"math"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/models"
)

// Kind is the Kind of a Model's file.
const Kind = "lookup"

type description struct {
	Schema  *datasets.Schema `json:"schema"`
	Margins []float64        `json:"margins"` // one for each layer of planes
	denseSettings
}

func stageTensors(i int) (weight, bias string) {
	return fmt.Sprintf("layers.%d.weight", i), fmt.Sprintf("layers.%d.bias", i)
}

// Save writes the model to a model file, atomically.
func (m *Model) Save(path string) error {
	f, d := models.NewFile(Kind), description{Schema: m.Schema, denseSettings: m.dense}
	for i, s := range m.stages {
		weight, bias := stageTensors(i)
		models.Put(f, weight, s.Normals.Data, s.Len(), s.Normals.Cols)
		models.Put(f, bias, s.Offsets, s.Len())
		d.Margins = append(d.Margins, s.margin)
	}
	models.Put(f, "codes", m.table.codes, m.Clusters(), m.table.words)
	models.Put(f, "classes", m.classes, m.Clusters())
	models.Put(f, "anchors", m.anchors.Data, m.anchors.Rows, m.Schema.Width())
	return f.Save(path, d)
}

// Load reads a model from a model file.
func Load(path string) (*Model, error) {
	f, err := models.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Decode(f)
}

// Decode returns the model that a file holds.
func Decode(f *models.File) (*Model, error) {
	var d description
	if err := f.Describe(Kind, &d); err != nil {
		return nil, err
	}
	if err := d.validate(); err != nil {
		return nil, f.Damaged(err)
	}
	m, inputs := &Model{Schema: d.Schema, dense: d.denseSettings}, d.Schema.Width()
	var err error
	for i, margin := range d.Margins {
		weight, bias := stageTensors(i)
		var s Planes
		if s.Normals, err = getMatrix(f, weight); err != nil {
			return nil, err
		}
		if s.Offsets, _, err = models.Get[float32](f, bias, 1); err != nil {
			return nil, err
		}
		if err := s.validate(inputs); err != nil {
			return nil, f.Damaged(err)
		}
		m.stages, inputs = append(m.stages, newStage(s, margin)), s.Len()
	}
	if m.anchors, err = getMatrix(f, "anchors"); err != nil {
		return nil, err
	}
	if a := m.anchors; a.Cols != d.Schema.Width() || len(a.Data) != a.Rows*a.Cols || !models.Finite(a.Data) {
		return nil, f.Damaged(errors.New("its anchors are not rows of its inputs"))
	}
	if m.classes, _, err = models.Get[int32](f, "classes", 1); err != nil {
		return nil, err
	}
	codes, _, err := models.Get[uint64](f, "codes", 2)
	if err != nil {
		return nil, err
	}
	if err := m.setCodes(codes, inputs); err != nil {
		return nil, f.Damaged(err)
	}
	return m, nil
}

func getMatrix(f *models.File, name string) (datasets.Matrix, error) {
	data, shape, err := models.Get[float32](f, name, 2)
	if err != nil {
		return datasets.Matrix{}, err
	}
	return datasets.Matrix{Rows: shape[0], Cols: shape[1], Data: data}, nil
}

func (d description) validate() error {
	if d.Schema == nil {
		return errors.New("it has no preprocessing")
	}
	if len(d.Margins) < 1 || len(d.Margins) > 2 {
		return fmt.Errorf("it has %d layers of planes, not 1 or 2", len(d.Margins))
	}
	for _, margin := range d.Margins {
		if margin < 0 {
			return fmt.Errorf("it has a margin of %g", margin)
		}
	}
	return errors.Join(d.Schema.Validate(), d.denseSettings.validate())
}

func (d denseSettings) validate() error {
	if d.Activation != graph.Tanh && d.Activation != graph.HardTanh {
		return fmt.Errorf("the activation must be tanh or hardtanh, not %v", d.Activation)
	}
	if !(d.Gain >= 0 && d.Gain <= math.MaxFloat32) {
		return fmt.Errorf("a gain (--beta) must be a positive number, not %g", d.Gain)
	}
	return nil
}

func (m *Model) setCodes(codes []uint64, planes int) error {
	m.table = newTable(planes)
	words := m.table.words
	if len(m.classes) == 0 || len(codes) != len(m.classes)*words {
		return fmt.Errorf("%d words are not the codes of %d clusters on %d planes", len(codes), len(m.classes), planes)
	}
	for i, class := range m.classes {
		code := codes[i*words:][:words]
		switch {
		case class < 0 || int(class) >= len(m.Schema.Classes):
			return fmt.Errorf("cluster %d has class %d of %d", i+1, class, len(m.Schema.Classes))
		case code[words-1]>>((planes-1)%64) > 1:
			return fmt.Errorf("the code of cluster %d has more than %d bits", i+1, planes)
		case int(m.table.add(code)) != i:
			return fmt.Errorf("cluster %d has the code of an earlier one", i+1)
		}
	}
	return nil
}
