package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestExamplesMakeTheCommandsModels runs each program, and then the command line in its comment.
func TestExamplesMakeTheCommandsModels(t *testing.T) {
	if testing.Short() {
		t.Skip("builds four programs")
	}
	programs := t.TempDir()
	for name, prints := range map[string]string{
		"large":         `^6-18-4096-32: [0-8]?\d% of the test rows at first, and (99|100)% after training`,
		"finetune":      `^4-[-\d]+-3 on held-out rows: [\d.]+% as constructed, (9\d|100)\.\d% at the best epoch`,
		"invertibility": `^certified invertible: false untrained, true trained`,
		"gpu":           `^trained on (cpu|cuda:0), to a test accuracy of (0\.9|1\.0)`,
	} {
		t.Run(name, func(t *testing.T) {
			folder := "../../examples/" + name
			source := contents(t, folder+"/main.go")
			if strings.Contains(source, "/orient/") {
				t.Error("it imports more than the root package")
			}
			output, err := exec.Command("go", "build", "-ldflags=-w", "-o", programs, folder).CombinedOutput()
			if err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
			inCopyOfExamples(t)
			output, err = exec.Command(filepath.Join(programs, name)).Output()
			if err != nil || !regexp.MustCompile(prints).Match(output) {
				t.Fatalf("it printed %q, and ended with %v", output, err)
			}
			line := regexp.MustCompile(`//\torient (.*)`).FindStringSubmatch(source)[1]
			status, _, stderr := invoke(t, append(strings.Fields(line), "--out=command")...)
			if status != 0 || contents(t, "command") != contents(t, name+".safetensors") {
				t.Errorf("orient %s gave status %d, or another model: %s", line, status, stderr)
			}
		})
	}
}

// inCopyOfExamples moves the test to an empty folder that has the examples where the repository's root has them.
func inCopyOfExamples(t *testing.T) {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(filepath.Join(dir, "examples"), os.DirFS("../../examples")); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
}
