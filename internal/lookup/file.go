package lookup

import (
	"fmt"

	"github.com/orient/orient/internal/affine"
	"github.com/orient/orient/internal/modelfile"
)

// Model is the tensors with which a constructed classifier predicts.
type Model struct {
	Planes  []affine.Map // one layer, or two of which the second acts on the Sides of the first
	Table   *Table       // the code of each cluster, on the last layer of planes
	Classes []int32      // of each cluster
}

// Put stores the model in a file.
func (m Model) Put(f *modelfile.File) {
	for i, planes := range m.Planes {
		planes.Put(f, "", i)
	}
	modelfile.Put(f, "codes", m.Table.codes, m.Table.Len(), m.Table.words)
	modelfile.Put(f, "classes", m.Classes, len(m.Classes))
}

// Read is the inverse of Put, given how many layers of planes, inputs and classes the file's description has.
func Read(f *modelfile.File, layers, inputs, classes int) (m Model, err error) {
	if layers < 1 || layers > 2 {
		return m, f.Damaged(fmt.Errorf("it has %d layers of planes, not 1 or 2", layers))
	}
	m.Planes, err = affine.Read(f, "", layers)
	if err != nil {
		return m, err
	}
	if m.Planes[0].Inputs != inputs {
		return m, f.Damaged(fmt.Errorf("its planes take %d inputs, not %d", m.Planes[0].Inputs, inputs))
	}
	m.Classes, _, err = modelfile.Get[int32](f, "classes", 1)
	if err != nil {
		return m, err
	}
	codes, _, err := modelfile.Get[uint64](f, "codes", 2)
	if err != nil {
		return m, err
	}
	err = m.fillTable(codes, classes)
	return m, f.Damaged(err)
}

func (m *Model) fillTable(codes []uint64, classes int) error {
	planes := m.Planes[len(m.Planes)-1].Units()
	words := Words(planes)
	if len(m.Classes) == 0 || len(codes) != len(m.Classes)*words {
		return fmt.Errorf("%d words are not the codes of %d clusters on %d planes", len(codes), len(m.Classes), planes)
	}
	m.Table = NewTable(planes)
	for i, class := range m.Classes {
		code := codes[i*words:][:words]
		switch {
		case class < 0 || int(class) >= classes:
			return fmt.Errorf("cluster %d has class %d of %d", i+1, class, classes)
		case code[words-1]>>((planes-1)%64) > 1:
			return fmt.Errorf("the code of cluster %d has more than %d bits", i+1, planes)
		case int(m.Table.Add(code)) != i:
			return fmt.Errorf("cluster %d has the code of an earlier one", i+1)
		}
	}
	return nil
}
