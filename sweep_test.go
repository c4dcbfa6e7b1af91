package orient

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/orient/orient/models/train"
)

func TestARunWhoseFileChangesUnderItFailsAndIsNotKept(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "rows.csv")
	write := func(text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("x,class\n1,a\n2,b\n")
	ctx, j, _ := begin(t.Context(), Settings{Device: "cpu", Checkpoint: filepath.Join(folder, "runs")})
	w := &sweeper{job: j, kind: sweepables["train"], digests: map[string]string{}}
	w.kind.run = func(context.Context, Data, Settings) (any, []train.Epoch, error) {
		write("x,class\n1,a\n3,b\n")
		return &Training{}, nil, nil
	}
	if err := w.prepare(ctx, "train", []Data{Source(path)}, nil); err != nil {
		t.Fatal(err)
	}
	defer w.journal.close()
	r := w.result.Runs[0]
	if err := w.try(ctx, r); err != nil || r.Error == nil || !strings.Contains(*r.Error, "changed") || r.key != "" {
		t.Errorf("got %+v and %v", r, err)
	}
}

func TestRowsInMemoryAreSweptAfreshEachTime(t *testing.T) {
	s := Settings{Arch: "1-4-2", Epochs: new(2), Device: "cpu", Out: filepath.Join(t.TempDir(), "runs.csv")}
	for _, x := range []float64{1, 5} {
		table := Table{Rows: [][]float64{{0}, {x}, {2}, {3}}, Labels: []int{0, 0, 1, 1}}
		e, err := Sweep(t.Context(), "train", []Data{table}, s)
		if err != nil {
			t.Fatal(err)
		}
		alone, err := Train(t.Context(), table, Settings{Arch: s.Arch, Epochs: s.Epochs, Device: "cpu"})
		if got := e.Runs[0].Result.(*Training); err != nil || got.Loss != alone.Loss {
			t.Errorf("got %+v, and alone %+v and %v", got, alone, err)
		}
	}
}
