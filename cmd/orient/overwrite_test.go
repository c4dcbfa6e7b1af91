package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func writeText(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestANewCheckpointLosesNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run")
	args := []string{inputsFolder + "plain.csv", "--arch=2-4-3", "--epochs=2", "--checkpoint", path}

	model := contents(t, storedFolder+"classifier.safetensors")
	writeText(t, path, model)
	status, _, stderr := invoke(t, append([]string{"train", "--device=cpu"}, args...)...)
	if status != 1 || !strings.Contains(stderr, "holds a model") || contents(t, path) != model {
		t.Errorf("over a model: status %d\n%s", status, stderr)
	}

	for i, old := range []string{contents(t, storedFolder+"checkpoint.safetensors"), "some notes"} {
		writeText(t, path, old)
		aside := path + []string{".kept", ".kept2"}[i]
		wantAll(t, strings.Join(runTrain(t, args...).Warnings, "\n"), aside)
		if contents(t, aside) != old {
			t.Errorf("%s is not the old file", aside)
		}
	}

	// The checkpoint is now that of a finished run, whether by its epochs or its patience.
	for _, next := range [][]string{{"--validation=0.3", "--patience=1", "--epochs=500", "--lr=10"}, {"--epochs=0"}, nil} {
		runTrain(t, append(args, next...)...)
		if _, err := os.Stat(path + ".kept3"); err == nil {
			t.Fatalf("before %v, a finished checkpoint was kept", next)
		}
	}
}

func TestAPartOfAFolderIsNotReplaced(t *testing.T) {
	folder, rows := t.TempDir(), contents(t, inputsFolder+"plain.csv")
	part := filepath.Join(folder, "part-0.csv")
	writeText(t, part, rows)
	status, _, stderr := invoke(t, "construct", folder, "--out", part)
	if status != exitUsage || !strings.Contains(stderr, "reads as one table") || contents(t, part) != rows {
		t.Errorf("status %d\n%s", status, stderr)
	}
	resultOf[applied](t, "construct", folder, "--out", filepath.Join(folder, "..", "model"))
}
