//go:build mpi && linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/orient/orient/graph/conformance"
)

// mpirun is the command line that runs orient on real local ranks.
func mpirun(ranks int, args ...string) []string {
	launcher := []string{"mpirun", "--oversubscribe", "-n", strconv.Itoa(ranks), "--mca", "btl", "self,vader"}
	if os.Geteuid() == 0 {
		launcher = append(launcher, "--allow-run-as-root")
	}
	return slices.Concat(launcher, []string{"orient"}, args, []string{"--distributed"})
}

func launched(t *testing.T, command []string) string {
	t.Helper()
	output, err := exec.Command(command[0], command[1:]...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", command, err, output)
	}
	return string(output)
}

func TestMPIRanksEndWithTheWeightsOfOneProcess(t *testing.T) {
	t.Chdir(t.TempDir())
	// 256 rows in batches of 51 leave a last batch of one row.
	for _, batch := range []int{64, 51} {
		args := strings.Fields(fmt.Sprint("cubes:samples=1 --arch 4-12-64-8 --epochs 3 --device cpu --batch ", batch))
		runTrain(t, append(args, "--out=alone")...)
		for _, ranks := range []int{2, 3} {
			output := launched(t, mpirun(ranks, slices.Concat([]string{"train", "--json", "--out=shared"}, args)...))
			if reports := strings.Count(output, `"architecture"`); reports != 1 {
				t.Errorf("%d ranks gave %d reports", ranks, reports)
			}
			if err := conformance.Close("weights", weightsIn(t, "shared"), weightsIn(t, "alone"), conformance.Tolerance); err != nil {
				t.Errorf("%d ranks, batch %d: %v", ranks, batch, err)
			}
		}
	}
}

func TestMPIRanksMakeTheBlendOfOneProcess(t *testing.T) {
	inCopyOfExamples(t)
	runTrain(t, "examples/iris.csv", "--out=alone")
	launched(t, mpirun(2, "train", "examples/iris.csv", "--device=cpu", "--out=shared", "--checkpoint=checkpoint"))
	err := conformance.Close("weights", weightsIn(t, "shared"), weightsIn(t, "alone"), conformance.Tolerance)
	if err != nil {
		t.Error(err)
	}
}

func TestMPIRanksTakeSparseStepsOnAStream(t *testing.T) {
	t.Chdir(t.TempDir())
	args := strings.Fields("cubes:dim=5,levels=2,samples=1100,test=1 --perturb 0.25 --steps 30 --device cpu")
	if r := runTrain(t, append(args, "--out=alone")...); r.ActiveUnits == nil {
		t.Fatal("the steps were dense")
	}
	launched(t, mpirun(3, slices.Concat([]string{"train", "--out=shared"}, args)...))
	if err := conformance.Close("weights", weightsIn(t, "shared"), weightsIn(t, "alone"), conformance.Tolerance); err != nil {
		t.Error(err)
	}
}

func TestMPIJobEndsWhenARankIsKilledAndResumes(t *testing.T) {
	t.Chdir(t.TempDir())
	args := slices.Concat([]string{"train"}, longRun)
	launched(t, mpirun(2, slices.Concat(args, []string{"--out=whole"})...))

	resumable := mpirun(2, slices.Concat(args, strings.Fields("--out=pieces --checkpoint=checkpoint --checkpoint-every=0s --resume"))...)
	job := startUntil(t, 5, resumable...)
	ranks := strings.Fields(launched(t, []string{"pgrep", "-P", strconv.Itoa(job.Process.Pid)}))
	pid, err := strconv.Atoi(ranks[len(ranks)-1])
	if err != nil || syscall.Kill(pid, syscall.SIGKILL) != nil || job.Wait() == nil {
		t.Fatalf("the job outlived its rank among %v: %v", ranks, err)
	}
	if output := launched(t, resumable); !strings.Contains(output, "resuming at step") || contents(t, "pieces") != contents(t, "whole") {
		t.Errorf("the resumed job differs; it said %s", output)
	}
}
