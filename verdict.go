package orient

import (
	"context"
	"math"
	"slices"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/internal/progress"
)

// This file warns of a run that went badly.

// judge warns of a finished run. Without test rows, its start is compared by an accuracy on the training rows.
func (t *trainer) judge(ctx context.Context, r *Training, initialTrain float64) {
	t.warnOfChance(ctx, r.TrainAccuracy)
	if t.test != nil {
		warnOfDecline(ctx, *r.InitialTestAccuracy, *r.TestAccuracy, t.test.X.Rows)
	} else {
		warnOfDecline(ctx, initialTrain, r.TrainAccuracy, t.rows.X.Rows)
	}
}

// majority returns the accuracy of always naming the commonest class.
func majority(d *datasets.Dataset) float64 {
	return float64(slices.Max(d.Counts())) / float64(d.X.Rows)
}

// warnOfChance warns if training has removed less than a fifth of the errors that guessing makes.
func (t *trainer) warnOfChance(ctx context.Context, accuracy float64) {
	chance := majority(t.rows)
	if 1-accuracy <= 0.8*(1-chance) {
		return
	}
	advice := "more `steps`, a lower `lr` such as 0.005 with `weight-decay` 0, or a wider first layer in `arch`"
	if t.random {
		advice += "; a constructed start (`init` exact or soft) needs no luck"
	}
	progress.Warnf(ctx, "the run ended near chance: %s of the training rows are right, and always naming the "+
		"commonest class gives %s. If the columns can tell the classes apart, try %s",
		percent(accuracy), percent(chance), advice)
}

// warnOfDecline warns if the accuracy on some rows fell by more than two of its standard errors.
func warnOfDecline(ctx context.Context, before, after float64, rows int) {
	variance := max(before*(1-before), after*(1-after)) / float64(rows)
	if before-after > 2*math.Sqrt(variance) {
		progress.Warnf(ctx, "the run ended below where it began, at %s from %s; try a lower `lr`, "+
			"`validation` 0.1 to keep the best epoch, or `epochs` 0 to keep the start", percent(after), percent(before))
	}
}
