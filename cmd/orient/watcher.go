package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/orient/orient/models/train"
)

// watcher shows a training run: a progress bar on a terminal, and a line of JSON for each epoch in a file.
type watcher struct {
	console     *console
	metricsPath string

	bar       *progressbar.ProgressBar
	firstStep int64 // the bar covers what is left, so that its estimate holds after a resume
	last      train.Epoch
	metrics   *os.File
	err       error
}

func (w *watcher) attach(o *train.Options) {
	o.OnNotice = func(text string) { w.console.notef("%s", text) }
	o.OnEpoch = w.record
	if f, ok := w.console.log.(*os.File); ok && !w.console.quiet && term.IsTerminal(int(f.Fd())) {
		o.OnProgress = w.show
	}
}

func (w *watcher) show(p train.Progress) {
	if p.Step == p.Steps {
		return
	}
	if w.bar == nil {
		w.firstStep = p.Step
		w.bar = progressbar.NewOptions64(p.Steps-p.Step,
			progressbar.OptionSetWriter(w.console.log), progressbar.OptionSetWidth(24),
			progressbar.OptionSetPredictTime(true), progressbar.OptionThrottle(100*time.Millisecond))
	}
	if w.last.Loss != nil {
		w.bar.Describe(fmt.Sprintf("epoch %d, loss %-9.4g", w.last.Epoch, *w.last.Loss))
	}
	_ = w.bar.Set64(p.Step - w.firstStep) // a bar that cannot be drawn is no reason to stop
}

func (w *watcher) record(e train.Epoch) {
	if w.last = e; w.openMetrics() {
		w.err = json.NewEncoder(w.metrics).Encode(e)
	}
}

// openMetrics waits for something to write, so that a run that is refused leaves the old file.
func (w *watcher) openMetrics() bool {
	if w.metricsPath != "" && w.metrics == nil && w.err == nil {
		w.metrics, w.err = os.Create(w.metricsPath)
	}
	return w.metrics != nil && w.err == nil
}

// close warns of metrics that could not be written; the model matters more than they do.
func (w *watcher) close(finished bool) {
	if finished {
		w.openMetrics() // a run of no epochs has an empty file
	}
	if w.bar != nil {
		_ = w.bar.Clear()
	}
	if w.metrics != nil {
		w.err = errors.Join(w.err, w.metrics.Close())
	}
	if w.err != nil {
		fmt.Fprintf(w.console.log, "orient: --metrics is incomplete: %v\n", w.err)
	}
}
