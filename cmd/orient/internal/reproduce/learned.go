package reproduce

import (
	"context"
	"fmt"
	"math"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/internal/report"
	"github.com/orient/orient/models"
	"github.com/orient/orient/models/train"
)

// result is a network that the first paper trained, with the figures it gives.
type result struct {
	architecture models.Architecture
	train, test  float64
	kcr, pew     float64
}

// table is that of section V-D.
var table = []result{
	{models.Architecture{4, 12, 256, 8}, 0.99852, 0.99672, 18.81, 18.74},
	{models.Architecture{4, 13, 256, 8}, 0.99191, 0.99117, 17.95, 17.79},
	{models.Architecture{4, 14, 256, 8}, 0.99891, 0.99641, 17.16, 17.10},
	{models.Architecture{4, 18, 256, 8}, 1, 0.99969, 14.52, 14.51},
	{models.Architecture{4, 256, 256, 8}, 1, 1, 1.48, 1.48},
}

// tableRows is the rows that the table's KCR comes out with: 50 a cluster, where the text has 100.
const tableRows = 50 * 256

func learnedChecks() (checks []Check) {
	add := func(group string, cubes datasets.Cubes, r result, paper, note string) {
		checks = append(checks, Check{fmt.Sprint(group, "/", r.architecture), paper, func(ctx context.Context, lab *Lab, c *Claim) error {
			c.Note = note
			return r.learn(ctx, lab, cubes, c)
		}})
	}
	for _, a := range []models.Architecture{{3, 8, 8, 4}, {4, 16, 16, 8}, {4, 16, 2, 8}, {4, 15, 5, 8}, {4, 9, 9, 8}} {
		add(fmt.Sprint("cube", a[0]), datasets.NestedCubes(a[0], 1), result{architecture: a, train: 1, test: 1}, "train 100%, test 100%", "")
	}
	for _, r := range table {
		add("nested", datasets.NestedCubes(4, 2), r, fmt.Sprintf("train %s, test %s, PEW %.2f", percent(r.train), percent(r.test), r.pew), "")
	}
	for _, a := range []models.Architecture{{4, 12, 40, 300, 8}, {4, 12, 100, 150, 8}, {4, 12, 120, 80, 8}, {4, 12, 50, 50, 8}} {
		add("nested", datasets.NestedCubes(4, 2), result{architecture: a, train: table[1].train, test: table[1].test},
			"worked", "The paper gives no figure, so this is held to the worst row of its table.")
	}
	for _, r := range table {
		checks = append(checks, Check{fmt.Sprint("kcr/", r.architecture), fmt.Sprintf("%.2f", r.kcr), r.checkKCR})
	}
	return checks
}

// learn trains from random weights with the default settings, on the paper's 100 and 50 rows a cluster.
func (r result) learn(ctx context.Context, lab *Lab, cubes datasets.Cubes, c *Claim) error {
	p, err := cubes.Generate()
	if err != nil {
		return err
	}
	var trained, tested percentages
	var curves []report.Series
	for seed := lab.Seed; seed != lab.Seed+seeds; seed++ {
		model, err := models.Random{Architecture: r.architecture, Seed: seed}.Classifier(p.Train)
		if err != nil {
			return err
		}
		o := train.FromRandom(model.Network)
		o.Backend, o.Seed = lab.Backend, seed
		run, err := train.Classifier(ctx, model, p.Train, nil, o)
		if err != nil {
			return err
		}
		accuracy, err := model.Accuracy(ctx, lab.Backend, p.Test)
		if err != nil {
			return err
		}
		trained, tested = append(trained, run.Accuracy), append(tested, accuracy)
		curve := report.Series{Name: fmt.Sprint("seed ", seed)}
		for _, e := range run.History {
			curve.Y = append(curve.Y, *e.Loss)
		}
		curves = append(curves, curve)
	}
	lab.Page.Lines(report.Axes{Title: c.Name, X: "epoch", Y: "loss", LogY: true}, curves...)
	c.Ours = fmt.Sprintf("train %v, test %v", trained, tested)
	if r.pew > 0 {
		c.Ours += fmt.Sprintf(", PEW %.2f", r.architecture.PEW(p.Train.X.Rows, tested.median()))
		c.Note = "Our PEW counts the text's 100 rows a cluster and the paper's counts 50, so halve ours to compare."
	}
	const rounding = 5e-6 // the paper prints three decimals of a percentage
	if c.Holds = trained.median() >= r.train-rounding && tested.median() >= r.test-rounding; !c.Holds {
		c.Note = fmt.Sprintf("The median run misclassifies %.0f of %d test rows with the default settings. %s",
			(1-tested.median())*float64(p.Test.X.Rows), p.Test.X.Rows, c.Note)
	}
	return nil
}

func (r result) checkKCR(_ context.Context, _ *Lab, c *Claim) error {
	kcr := r.architecture.KCR(tableRows)
	c.Ours, c.Holds = fmt.Sprintf("%.2f", kcr), math.Abs(kcr-r.kcr) <= 0.005
	c.Note = "With 50 rows a cluster; the text's 100 would double it."
	if !c.Holds {
		c.Note = fmt.Sprintf("The paper miscounts: the network has %d weights. %s", r.architecture.Weights(), c.Note)
	}
	return nil
}
