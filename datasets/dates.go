package datasets

import (
	"fmt"

	"github.com/orient/orient/datasets/internal/table"
	"github.com/orient/orient/internal/preprocess"
)

// dateOrder holds the dates such as 02/03/2024 that were read before their column showed its order.
type dateOrder struct {
	rows       []int32
	monthFirst []float64 // what each is if the month comes first; it is stored as if the day did
	example    string
	line       int
	trained    preprocess.DateOrder // the order in the model's training file, if it had one
}

// postpone returns the value to store for now.
func (o *dateOrder) postpone(cell preprocess.Cell, row, line int) float64 {
	if o.rows == nil {
		o.example, o.line = string(cell.Text), line
	}
	other, _, _ := preprocess.ParseInstant(cell.Text, preprocess.MonthFirst)
	o.rows, o.monthFirst = append(o.rows, int32(row)), append(o.monthFirst, other)
	return cell.Number
}

// learnOrder takes the column's order from a date that can only be read one way.
func (r *reading) learnOrder(f *field, cell preprocess.Cell, line int) error {
	if f.DateOrder != preprocess.UnknownOrder && f.DateOrder != cell.Order {
		return fmt.Errorf("%s: %s is %s, but `dates` or an earlier date says %s; write them all one way",
			r.place(f, line), table.Quote(cell.Text), cell.Order, f.DateOrder)
	}
	f.DateOrder = cell.Order
	return nil
}

// settleDates corrects the postponed dates of feature j, now that all its rows are known.
func (r *reading) settleDates(j int) error {
	f := r.features[j]
	o := &f.dates
	if o.rows != nil && f.DateOrder == preprocess.UnknownOrder {
		doubt := fmt.Sprintf("%s: %s %s, and no other date shows which",
			r.place(f, o.line), table.Quote(o.example), preprocess.Ambiguous)
		if o.trained == preprocess.UnknownOrder {
			return fmt.Errorf("%s; pass `dates` day-first or `dates` month-first", doubt)
		}
		f.DateOrder = o.trained
		r.d.warnf("%s; such dates (%s) were read %s, as in training, and `dates` says it for certain",
			doubt, table.Count(len(o.rows), "row"), o.trained)
	}
	if f.DateOrder != preprocess.MonthFirst {
		return nil
	}
	for i, row := range o.rows {
		r.d.X.Row(int(row))[j] = float32(o.monthFirst[i])
		f.exact[row] = o.monthFirst[i]
	}
	return nil
}
