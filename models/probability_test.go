package models_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/models"
)

func TestAUCIsTheShareOfPairsInTheRightOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	labels, p := make([]int32, 200), datasets.NewMatrix(200, 4)
	for row := range labels {
		labels[row] = random.Int32N(4) - 1 // the last class has no rows, and -1 is none of the model's
		for class := range p.Cols {
			p.Row(row)[class] = float32(random.IntN(12)) / 12 // many are equal
		}
	}
	want := 0.0
	for class := range int32(3) {
		var ordered, pairs float64
		for own := range labels {
			for other := range labels {
				if labels[own] != class || labels[other] == class {
					continue
				}
				pairs++
				if a, b := p.Row(own)[class], p.Row(other)[class]; a > b {
					ordered++
				} else if a == b {
					ordered += 0.5
				}
			}
		}
		want += ordered / pairs / 3
	}
	if got := models.AUC(labels, p); !(math.Abs(got-want) < 1e-12) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := models.AUC(make([]int32, 200), p); !math.IsNaN(got) {
		t.Errorf("rows of one class have an AUC of %v", got)
	}
}

func TestLogLossAndCalibrationOfFourRows(t *testing.T) {
	labels := []int32{0, 0, 1, -1}
	p := datasets.Matrix{Rows: 4, Cols: 2, Data: []float32{1, 0, 0.25, 0.75, 0, 1, 0.5, 0.5}}
	if got, want := models.LogLoss(labels, p), (math.Log(4)+math.Log(1e15))/4; !(math.Abs(got-want) < 1e-12) {
		t.Errorf("the log loss is %v, not %v", got, want)
	}
	claimed, right := models.Calibration(labels, p, 2)
	if [2]float64(claimed) != [2]float64{0.625, 1} || [2]float64(right) != [2]float64{0, 1} {
		t.Errorf("claimed %v, and was right on %v", claimed, right)
	}
}
