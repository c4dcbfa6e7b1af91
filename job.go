package orient

import (
	"context"

	"github.com/orient/orient/graph"
	"github.com/orient/orient/internal/atomicfile"
	"github.com/orient/orient/internal/progress"
	"github.com/orient/orient/internal/setting"
	"github.com/orient/orient/models/train"
)

// Progress is either a note or warning, or the state of the work in hand.
type Progress = progress.Report

// Watch returns a context whose work is reported to show: each note and warning at once, and the work in hand ten
// times a second. Calls of show never overlap, and none follows the return of stop.
func Watch(ctx context.Context, show func(Progress)) (_ context.Context, stop func()) {
	return progress.Watch(ctx, show)
}

// job is what the parts of one call share.
type job struct {
	Settings
	warnings *progress.Warnings
	backend  graph.Backend // nil until useDevice
	ranks    train.Ranks   // nil for a single process
	recipe   recipe        // of a job that trains one network
	run      *Run          // of a job that makes a model; nil until record
}

// begin checks the settings, and returns a context that gathers the job's warnings.
func begin(ctx context.Context, s Settings) (context.Context, *job, error) {
	ctx, warnings := progress.Collect(ctx)
	return ctx, &job{Settings: s, warnings: warnings}, s.Check()
}

// checkOutputs finds what would lose the result or an input, before any work is done.
// The outputs are the names of the settings whose files the job writes.
func (s Settings) checkOutputs(data Data, outputs ...string) error {
	source, _ := data.(Source)
	if err := setting.CheckFiles(s.Get, s.Stdin, outputs, string(source)); err != nil {
		return err
	}
	for _, name := range outputs {
		path := s.Get(name)
		if path == "" {
			continue
		}
		if err := atomicfile.Check(path); err != nil {
			return err
		}
	}
	return nil
}
