package main

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/orient/orient"
	"github.com/orient/orient/graph/conformance"
	"github.com/orient/orient/models"
)

// The files in testdata/format1 were written in format version 1, each with its output on iris.
// Every later release must open them as they are: never write them again.
const (
	storedFolder = "testdata/format1/"
	storedRows   = "../../examples/iris.csv"
)

func TestStoredModelsGiveWhatTheyGave(t *testing.T) {
	opened := map[string]bool{}
	for name, command := range map[string]string{
		"classifier": "predict", "lookup3": "predict", "lookup4": "predict", "hierarchy": "predict", "autoencoder": "encode",
	} {
		path := storedFolder + name + ".safetensors"
		model, err := orient.Load(path)
		if err != nil {
			t.Fatal(err)
		}
		for field, value := range reflect.ValueOf(*model).Fields() {
			opened[field.Name] = opened[field.Name] || !value.IsZero()
		}
		status, got, stderr := invoke(t, command, path, storedRows, "--device=cpu")
		if status != 0 {
			t.Fatalf("%s: %s", name, stderr)
		}
		want := contents(t, storedFolder+name+".csv")
		if command == "encode" {
			err = conformance.Close(name, numbersIn(got), numbersIn(want), conformance.Tolerance)
		} else if !slices.Equal(strings.Fields(got), strings.Fields(want)) {
			t.Errorf("%s predicts otherwise", name)
		}
		if err != nil {
			t.Error(err)
		}
	}
	// A Model has an exported field for each kind, and one for its run.
	for field := range reflect.TypeFor[orient.Model]().Fields() {
		if field.IsExported() && field.Name != "Run" && !opened[field.Name] {
			t.Errorf("no stored model is a %s", field.Name)
		}
	}
}

func numbersIn(table string) (numbers []float32) {
	for _, cell := range strings.Fields(strings.ReplaceAll(table, ",", " ")) {
		if x, err := strconv.ParseFloat(cell, 32); err == nil {
			numbers = append(numbers, float32(x))
		}
	}
	return numbers
}

func weightsIn(t *testing.T, path string) []float32 {
	t.Helper()
	model, err := models.LoadClassifier(path)
	if err != nil {
		t.Fatal(err)
	}
	return model.Network.Weights()
}

func TestAStoredCheckpointFinishesItsRun(t *testing.T) {
	dir := t.TempDir()
	checkpoint, whole, resumed := filepath.Join(dir, "checkpoint"), filepath.Join(dir, "whole"), filepath.Join(dir, "resumed")
	if err := os.WriteFile(checkpoint, []byte(contents(t, storedFolder+"checkpoint.safetensors")), 0o600); err != nil {
		t.Fatal(err)
	}
	run := []string{storedRows, "--from", storedFolder + "classifier.safetensors", "--epochs=40", "--batch=8", "--lr=0.001", "--validation=0.2"}
	best := runTrain(t, slices.Concat(run, []string{"--out", whole})...).BestEpoch
	_, _, notes := invoke(t, slices.Concat([]string{"train", "--device=cpu", "--out", resumed, "--checkpoint", checkpoint, "--resume"}, run)...)
	if !strings.Contains(notes, "resuming at step 120 of 600") || best*15 <= 120 {
		t.Fatalf("the best epoch is %d, and the run said %q", best, notes)
	}
	if err := conformance.Close("weights", weightsIn(t, resumed), weightsIn(t, whole), conformance.Tolerance); err != nil {
		t.Error(err)
	}
}
