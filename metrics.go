package orient

import (
	"encoding/json"
	"errors"
	"io"

	"github.com/orient/orient/internal/atomicfile"
	"github.com/orient/orient/models/train"
)

// metricsFile gets a line of JSON for each epoch, unless its path is empty.
type metricsFile struct {
	path string
	file io.WriteCloser
	err  error
}

func (m *metricsFile) record(e train.Epoch) {
	if m.open() {
		m.err = json.NewEncoder(m.file).Encode(e)
	}
}

// open waits for something to write, so that a run that is refused leaves the old file.
func (m *metricsFile) open() bool {
	if m.path != "" && m.file == nil && m.err == nil {
		m.file, m.err = atomicfile.Create(m.path)
	}
	return m.file != nil && m.err == nil
}

// close returns the first failure to write.
func (m *metricsFile) close(finished bool) error {
	if finished {
		m.open() // a run of no epochs has an empty file
	}
	if m.file == nil {
		return m.err
	}
	return errors.Join(m.err, m.file.Close())
}
