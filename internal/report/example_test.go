package report_test

import (
	"fmt"
	"os"

	"github.com/orient/orient/internal/report"
)

func Example() {
	page := report.New("Exclusive or")
	page.Facts(report.Fact{Name: "accuracy", Value: 1.0})
	page.Lines(report.Axes{Title: "Loss", X: "epoch", LogY: true}, report.Series{Name: "train", Y: []float64{0.7, 0.2, 0.01}})

	view := report.Project([]float32{0, 0, 0, 1, 1, 0, 1, 1}, 2)
	page.Scatter(report.Axes{Title: "Data and planes"}, view.Points, []int32{0, 1, 1, 0}, []string{"even", "odd"},
		view.Line([]float64{1, 1}, -0.5), view.Line([]float64{1, 1}, -1.5))
	fmt.Println(page.Save(os.DevNull))
	// Output: <nil>
}
