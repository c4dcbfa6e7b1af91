package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/orient/orient"
)

// invoke runs a command line in this process.
func invoke(t *testing.T, args ...string) (status int, stdout, stderr string) {
	t.Helper()
	var out, log bytes.Buffer
	return run(t.Context(), args, strings.NewReader(""), &out, &log), out.String(), log.String()
}

// runTrain runs train and returns its result.
func runTrain(t *testing.T, args ...string) (r orient.Training) {
	t.Helper()
	status, stdout, stderr := invoke(t, append([]string{"train", "--json", "--device=cpu"}, args...)...)
	if err := json.Unmarshal([]byte(stdout), &r); status != 0 || err != nil {
		t.Fatalf("train %v: status %d, %v\n%s", args, status, err, stderr)
	}
	return r
}

func contents(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestRandomWeightsMeetThePaperOnRotatedCubes(t *testing.T) {
	if testing.Short() {
		t.Skip("ten full runs")
	}
	rows, test := filepath.Join(t.TempDir(), "train.csv"), filepath.Join(t.TempDir(), "test.csv")
	if status, _, stderr := invoke(t, "generate", "cubes:rotate=1", "--out", rows, "--test-out", test); status != 0 {
		t.Fatal(stderr)
	}
	for architecture, paper := range map[string]float64{"4-12-256-8": 0.99672, "4-18-256-8": 0.99969} {
		var accuracies []float64
		for seed := 1; seed <= 5; seed++ {
			accuracies = append(accuracies, *runTrain(t, rows, "--test", test, "--arch", architecture, fmt.Sprint("--seed=", seed)).TestAccuracy)
		}
		if slices.Sort(accuracies); accuracies[2] < paper {
			t.Errorf("%s: %v, and the paper has %g", architecture, accuracies, paper)
		}
	}
}

func TestADisturbedLargeNetworkRecovers(t *testing.T) {
	if testing.Short() {
		t.Skip("a large network")
	}
	r := runTrain(t, "cubes:dim=6,levels=2,samples=5,test=2", "--perturb=0.25", "--epochs=5")
	if r.Architecture != "6-18-4096-32" || *r.InitialTestAccuracy >= 0.9 || *r.TestAccuracy < 0.99 {
		t.Errorf("%s went from %g to %g", r.Architecture, *r.InitialTestAccuracy, *r.TestAccuracy)
	}
}

func TestBadInputIsAClearErrorAndKeepsTheModel(t *testing.T) {
	t.Chdir(t.TempDir())
	const cubes = "cubes:dim=2,levels=1"
	runTrain(t, cubes, "--epochs=0", "--out=model", "--checkpoint=checkpoint")
	model := contents(t, "model")
	for name, text := range map[string]string{
		"empty.csv": "", "ragged.csv": "a,b,class\n1,2,x\n3,y\n4,5,y\n", "one.csv": "a,class\n1,x\n2,x\n",
		"cut": model[:len(model)-5], "altered": model[:len(model)-1] + "!",
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		args   string
		status int
		want   string
	}{
		{cubes + " --arch 2-x-2", exitUsage, `"x" in architecture`},
		{cubes + " --arch 3-8-2", exitFailure, "use 2-8-2"},
		{cubes + " --arch 2-99999999-99999999-2", exitFailure, "PiB of memory"},
		{cubes + " --arch 2-8-2 --lr 1e30", exitFailure, "lower the learning rate"},
		{cubes + " --lr NaN", exitUsage, "--lr"},
		{cubes + " --batch 0", exitUsage, "--batch"},
		{cubes + " --epochs -1", exitUsage, "--epochs"},
		{cubes + " --validation 1", exitUsage, "--validation"},
		{cubes + " --patience 3 --validation 0", exitFailure, "--validation"},
		{cubes + " --beta -1", exitUsage, "--beta"},
		{cubes + " --threads -1", exitUsage, "threads"},
		{cubes + " --resume", exitUsage, "--checkpoint"},
		{cubes + " --activation swish", exitUsage, "tanh, hardtanh, relu or sigmoid"},
		{cubes + " --loss hinge", exitUsage, "cross-entropy"},
		{cubes + " --device abacus", exitUsage, "--device"},
		{cubes + " --checkpoint ./model", exitUsage, "its own file"},
		{cubes + " --report missing/report.html", exitFailure, "cannot write missing/report.html"},
		{cubes + ",seed=2 --epochs 0 --checkpoint checkpoint --resume", exitFailure, "other data"},
		{cubes + " --from cut", exitFailure, "cut is damaged"},
		{cubes + " --from altered", exitFailure, "checksum"},
		{cubes + " --from one.csv", exitFailure, "not an orient model"},
		{cubes + " --from checkpoint", exitFailure, `kind "checkpoint"`},
		{"cubes:dim=20,levels=2", exitFailure, "of memory"},
		{"one.csv --metrics one.csv", exitUsage, "would replace one.csv"},
		{cubes + " --report -", exitUsage, "name of a file"},
		{"empty.csv", exitFailure, "empty.csv"},
		{"ragged.csv", exitFailure, "line 3"},
		{"one.csv", exitFailure, "only one class"},
		{"absent.csv", exitFailure, "absent.csv"},
	} {
		status, stdout, stderr := invoke(t, append([]string{"train", "--quiet", "--out=model"}, strings.Fields(c.args)...)...)
		if status != c.status || stdout != "" || !strings.Contains(stderr, c.want) || strings.Count(stderr, "\n") > 2 {
			t.Errorf("train %s: status %d and %q, want %d and %q", c.args, status, stdout+stderr, c.status, c.want)
		}
		if contents(t, "model") != model {
			t.Fatalf("train %s changed the model", c.args)
		}
	}
}
