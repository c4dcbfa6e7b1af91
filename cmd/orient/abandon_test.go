package main

import (
	"context"
	"io"
	"testing"
)

// stalledReader is output that nobody reads, until the user interrupts.
type stalledReader struct {
	interrupt func()
	testEnded <-chan struct{}
}

func (r stalledReader) Write([]byte) (int, error) {
	r.interrupt()
	<-r.testEnded
	return 0, io.ErrClosedPipe
}

func TestAnInterruptIsAnsweredWhileRowsAreWritten(t *testing.T) {
	args := []string{"predict", trainedOn(t, "plain.csv"), inputsFolder + "plain.csv", "--device=cpu"}
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	if status := run(ctx, args, nil, stalledReader{interrupt, t.Context().Done()}, io.Discard); status != exitInterrupted {
		t.Errorf("the status is %d", status)
	}
}
