package autoencoder

import (
	"encoding/json"
	"fmt"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/models"
)

// groupDescription is a group in a file. Its tensors are those of a network,
// with a prefix of "branches.I." for each branch I on its path.
type groupDescription struct {
	Rows     int                `json:"rows"`
	Schema   *datasets.Schema   `json:"schema,omitempty"`
	Layers   []models.Layer     `json:"layers,omitempty"`
	Branches []groupDescription `json:"branches,omitempty"`
	Run      json.RawMessage    `json:"run,omitempty"` // of the root
}

func branchPrefix(prefix string, branch int) string {
	return fmt.Sprintf("%sbranches.%d.", prefix, branch)
}

// Save writes the hierarchy to a model file, atomically.
func (h *Hierarchy) Save(path string) error { return h.SaveWithRun(path, nil) }

// SaveWithRun is Save, with a record in JSON of the run that made the model.
func (h *Hierarchy) SaveWithRun(path string, run json.RawMessage) error {
	if err := h.Validate(); err != nil {
		return err
	}
	f := models.NewFile(HierarchyKind)
	description := h.put(f, "")
	description.Run = run
	return f.Save(path, description)
}

func (h *Hierarchy) put(f *models.File, prefix string) groupDescription {
	description := groupDescription{Rows: h.Rows}
	if h.Split != nil {
		h.Split.Network.Put(f, prefix)
		description.Schema, description.Layers = h.Split.Schema, h.Split.Network.Layers
	}
	for i, branch := range h.Branches {
		description.Branches = append(description.Branches, branch.put(f, branchPrefix(prefix, i)))
	}
	return description
}

// LoadHierarchy reads a hierarchy from a model file.
func LoadHierarchy(path string) (*Hierarchy, error) {
	f, err := models.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return DecodeHierarchy(f)
}

// DecodeHierarchy returns the hierarchy that a file holds.
func DecodeHierarchy(f *models.File) (*Hierarchy, error) {
	var description groupDescription
	if err := f.Describe(HierarchyKind, &description); err != nil {
		return nil, err
	}
	h, err := description.get(f, "")
	if err != nil {
		return nil, err
	}
	if err := h.Validate(); err != nil {
		return nil, f.Damaged(err)
	}
	return h, nil
}

func (g groupDescription) get(f *models.File, prefix string) (*Hierarchy, error) {
	h := &Hierarchy{Rows: g.Rows}
	if g.Schema == nil && g.Layers == nil && g.Branches == nil {
		return h, nil
	}
	network, err := models.GetNetwork(f, prefix, g.Layers)
	if err != nil {
		return nil, err
	}
	h.Split, h.Branches = &models.Classifier{Schema: g.Schema, Network: network}, make([]*Hierarchy, len(g.Branches))
	for i, branch := range g.Branches {
		if h.Branches[i], err = branch.get(f, branchPrefix(prefix, i)); err != nil {
			return nil, err
		}
	}
	return h, nil
}
