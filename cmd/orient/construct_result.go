package main

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/internal/report"
	"github.com/orient/orient/models"
	"github.com/orient/orient/models/orientation"
)

type constructResult struct {
	Architecture  string   `json:"architecture"`
	Weights       int      `json:"weights"`
	Planes        int      `json:"planes"`
	Clusters      int      `json:"clusters"`
	Method        string   `json:"method"`
	Margin        float64  `json:"margin"`
	Beta          float32  `json:"beta"`
	Certified     bool     `json:"certified"`
	Capped        bool     `json:"capped"`
	Conflicts     [][]int  `json:"conflicts"` // lines
	TrainAccuracy float64  `json:"train_accuracy"`
	TestAccuracy  *float64 `json:"test_accuracy"`
	TestUnowned   *float64 `json:"test_unowned"`
	KCR           float64  `json:"kcr"`
	PEW           *float64 `json:"pew"`
	Estimates     struct {
		Level1  float64 `json:"level1"`
		Level2  float64 `json:"level2"`
		Regions int     `json:"regions"`
	} `json:"estimated_planes"`
}

func (f *constructFlags) measure(ctx context.Context, built *orientation.Construction, p *datasets.Problem) (constructResult, error) {
	a, m, rows := built.Architecture(), built.Clusters(), p.Train.X.Rows
	r := constructResult{
		Architecture: a.String(), Weights: a.Weights(), Planes: built.Planes().Len(), Clusters: m, Method: built.Method,
		Margin: built.Margin(), Beta: built.Layers()[0].Gain, Certified: built.Certified(), Capped: built.Capped, Conflicts: [][]int{},
		TrainAccuracy: float64(rows-len(built.Wrong)) / float64(rows), KCR: a.KCR(rows),
	}
	if p.Geometry != nil { // the estimates are of the clusters as they were before any plane cut or joined them
		m = p.Geometry.Centres.Rows
	}
	e := &r.Estimates
	e.Regions = min(cmp.Or(f.regions, orientation.Regions(m, a[0])), m)
	e.Level1, e.Level2 = orientation.Level1Planes(m), orientation.Level2Planes(m, e.Regions)
	for _, group := range built.Conflicts {
		lines := make([]int, len(group))
		for i, row := range group {
			lines[i] = p.Train.Line(int(row))
		}
		r.Conflicts = append(r.Conflicts, lines)
	}
	if p.Test == nil {
		return r, nil
	}
	labels, err := built.Schema.Labels(p.Test)
	if err != nil {
		return r, err
	}
	matches, err := built.Match(ctx, p.Test)
	accuracy := models.Accuracy(labels, orientation.Classes(matches))
	r.TestAccuracy, r.PEW, r.TestUnowned = &accuracy, new(a.PEW(rows, accuracy)), new(float64(unowned(matches))/float64(max(len(matches), 1)))
	return r, err
}

func (r constructResult) facts() []report.Fact {
	certified := map[bool]string{true: "yes", false: "no"}[r.Certified]
	facts := []report.Fact{
		{Name: "architecture", Value: r.Architecture}, {Name: "weights", Value: r.Weights},
		{Name: "planes", Value: fmt.Sprintf("%d (%s)", r.Planes, r.Method)}, {Name: "clusters", Value: r.Clusters},
		{Name: "margin", Value: fmt.Sprintf("%.4g", r.Margin)}, {Name: "beta", Value: fmt.Sprintf("%.4g", r.Beta)},
		{Name: "certified", Value: certified}, {Name: "train accuracy", Value: percent(r.TrainAccuracy)},
	}
	if r.TestAccuracy != nil {
		facts = append(facts, report.Fact{Name: "test accuracy", Value: percent(*r.TestAccuracy)},
			report.Fact{Name: "test rows on unowned codes", Value: percent(*r.TestUnowned)})
	}
	return facts
}

func (r constructResult) table(w io.Writer) {
	for _, fact := range r.facts() {
		fmt.Fprintf(w, "%s\t%v\n", fact.Name, fact.Value)
	}
	fmt.Fprintf(w, "paper's estimate of planes\t%.1f at level 1", r.Estimates.Level1)
	if r.Estimates.Regions > 1 {
		fmt.Fprintf(w, ", %.1f at level 2 with %d regions", r.Estimates.Level2, r.Estimates.Regions)
	}
	fmt.Fprintln(w)
}

func writeConstructReport(ctx context.Context, path string, built *orientation.Construction, p *datasets.Problem, r constructResult) error {
	page, schema, planes := report.New("Construction on "+p.Train.Source), built.Schema, built.Planes()
	page.Facts(r.facts()...)
	if !r.Certified {
		page.Text(fmt.Sprintf("Not certified: %d training rows are misclassified, on lines %s. Groups of equal rows that differ in class: %d.",
			len(built.Wrong), lineList(p.Train, built.Wrong), len(built.Conflicts)))
	}
	shown, name := p.Train, "Training rows"
	if p.Test != nil {
		shown, name = p.Test, "Test rows"
	}
	labels, err := schema.Labels(shown)
	if err != nil {
		return err
	}
	predicted, err := built.Predict(ctx, shown)
	if err != nil {
		return err
	}
	page.Heading("Classes")
	addConfusion(page, name, schema.Classes, labels, predicted)
	counts := report.Series{Name: "clusters"}
	for _, n := range built.ClassSizes() {
		counts.Y = append(counts.Y, float64(n))
	}
	page.Bars("Clusters in each class", "clusters", schema.Classes, counts)
	if err := addPlanes(page, schema, p.Train, planes.Normals, planes.Offsets); err != nil {
		return err
	}
	var equations [][]any
	for i, plane := range describePlanes(schema, planes).shown() {
		equations = append(equations, []any{i + 1, shorten(plane.Equation)})
	}
	page.Table([]string{"Plane", fmt.Sprintf("In the data's units (%d of %d)", len(equations), planes.Len())}, equations)
	return page.Save(path)
}
