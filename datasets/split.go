package datasets

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// Split holds out about the given fraction of each class, chosen by seed, and
// returns both parts' rows in ascending order. Every class keeps at least one row.
func (d *Dataset) Split(fraction float64, seed uint64) (kept, held []int32) {
	if !(fraction > 0) {
		fraction = 0
	}
	seen := 0
	for _, rows := range d.shuffledClasses(seed) {
		// Rounding the running total keeps many small classes from all rounding the same way.
		before := math.Round(min(fraction, 1) * float64(seen))
		seen += len(rows)
		n := min(int(math.Round(min(fraction, 1)*float64(seen))-before), len(rows)-1)
		held, kept = append(held, rows[:n]...), append(kept, rows[n:]...)
	}
	slices.Sort(kept)
	slices.Sort(held)
	return kept, held
}

// Folds deals the rows into k folds, chosen by seed. Their sizes, and their
// shares of any class, differ by at most one row.
func (d *Dataset) Folds(k int, seed uint64) ([][]int32, error) {
	if k < 2 || k > d.X.Rows {
		return nil, fmt.Errorf("cannot make %d folds of the %d rows of %s; use at least 2, and no more than the rows", k, d.X.Rows, d.Source)
	}
	folds, dealt := make([][]int32, k), 0
	for _, rows := range d.shuffledClasses(seed) {
		for _, row := range rows {
			folds[dealt%k] = append(folds[dealt%k], row)
			dealt++
		}
	}
	for _, fold := range folds {
		slices.Sort(fold)
	}
	return folds, nil
}

// shuffledClasses returns the rows of each class that has any. Unlabelled rows are one class.
func (d *Dataset) shuffledClasses(seed uint64) [][]int32 {
	classes := make([][]int32, max(len(d.Classes), 1))
	for row := range int32(d.X.Rows) {
		var class int32
		if d.Labels != nil {
			class = d.Labels[row]
		}
		classes[class] = append(classes[class], row)
	}
	var r random
	r.start(seed, splitStream, 0)
	shuffler := rand.New(&r)
	for _, rows := range classes {
		shuffler.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	}
	return slices.DeleteFunc(classes, func(rows []int32) bool { return len(rows) == 0 })
}
