package datasets

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/orient/orient/datasets/internal/table"
)

func (r *reading) notef(format string, args ...any) {
	r.d.Notes = append(r.d.Notes, fmt.Sprintf(format, args...))
}

// noteNames adds a note that ends in a list of names, if there are any.
func (r *reading) noteNames(names []string, format string) {
	if len(names) > 0 {
		r.notef(format, table.List(names))
	}
}

// addNotes says how the file was read, first, and then whatever may surprise its owner.
func (r *reading) addNotes() {
	dialect, notes := r.Describe()
	if r.label != nil {
		dialect += "; class column " + table.Quote(r.label.name)
	}
	r.d.Notes = slices.Concat([]string{dialect}, notes, r.d.Notes)
	missingCells := 0
	for _, f := range r.features {
		missingCells += f.missing
	}
	if missingCells > 0 {
		r.notef("%s missing, to be imputed from the training rows", table.Count(missingCells, "value"))
	}
	if r.unlabelled > 0 {
		r.notef("%s without a label, the first on %s %d, cannot be trained on or scored", table.Count(r.unlabelled, "row"), r.Unit, r.firstUnlabelled)
	}
	if r.like != nil {
		r.noteUnseen()
		return
	}
	r.noteFeatures()
	if r.label != nil {
		r.noteClasses()
	}
}

func (r *reading) noteUnseen() {
	for _, f := range r.features {
		if v := f.words; v != nil && len(v.names) > v.known {
			r.notef("column %s has values not seen in training, which count as none of its categories: %s (from %s %d)",
				table.Quote(f.name), table.List(v.names[v.known:]), r.Unit, v.lines[v.known])
		}
	}
	if r.label != nil && r.label.words.known > 0 {
		v := r.label.words
		unseen := slices.DeleteFunc(slices.Clone(v.names[v.known:]), func(name string) bool { return name == "" })
		r.noteNames(unseen, "labels not seen in training, for which the model has no class: %s")
	}
}

func (r *reading) noteFeatures() {
	var text, ids, empty, outliers, labels []string
	for j, f := range r.features {
		if f.missing == r.d.X.Rows {
			empty = append(empty, f.name)
			continue
		}
		if f.kind == table.Text {
			text = append(text, f.name)
			r.noteLookalikes(f)
			if present := r.d.X.Rows - f.missing; present >= 10 && 10*len(f.words.names) >= 9*present {
				ids = append(ids, f.name)
			}
		} else if r.countsRows(j) {
			ids = append(ids, f.name)
		} else if r.hasHugeValue(j) {
			outliers = append(outliers, f.name)
		}
		if table.IsLabelName(f.name) && r.opts.Label == "" && r.label != nil && !table.IsLabelName(r.label.name) {
			labels = append(labels, f.name)
		}
	}
	r.noteNames(text, "text columns are one-hot encoded: %s")
	r.noteNames(ids, "looks like an ID, with a different value in nearly every row: %s; drop it with --ignore")
	r.noteNames(empty, "columns with no values: %s")
	r.noteNames(outliers, "a few huge values will flatten the rest of %s when it is scaled; if they mark missing values, pass them to --missing")
	r.noteNames(labels, "the last column is taken as the class; if %s is, name it with --label")
}

// firstValues returns the numbers present in the first rows of a column.
func (r *reading) firstValues(column int) (values []float32) {
	for row := range min(r.d.X.Rows, 1000) {
		if x := r.d.X.Row(row)[column]; !missing(x) {
			values = append(values, x)
		}
	}
	return values
}

var idName = regexp.MustCompile(`(?i:(^|[^a-z])(id|index|key|no)$|^unnamed)|[a-z]I[dD]$`)

// countsRows reports whether a column holds whole numbers that nearly all differ, and comes first, ascends or is named like an ID.
func (r *reading) countsRows(column int) bool {
	f, values := r.features[column], r.firstValues(column)
	if len(values) < 10 || slices.ContainsFunc(values, func(x float32) bool { return !whole(x) }) {
		return false
	}
	likely := idName.MatchString(f.name) || slices.IsSorted(values) || f.position == 0 && len(values) >= 100
	if !likely {
		return false
	}
	v := r.sampled(f.position) // as text, since float32 merges long numbers
	return 10*len(v.names) >= 9*r.census(v).numbers
}

// hasHugeValue reports whether some value lies a million times further out than the bulk of its column.
func (r *reading) hasHugeValue(column int) bool {
	values := r.firstValues(column)
	if len(values) < 10 {
		return false
	}
	slices.Sort(values)
	low, high := float64(values[len(values)/10]), float64(values[len(values)-1-len(values)/10])
	for i := column; i < len(r.d.X.Data) && high > low; i += r.d.X.Cols {
		if math.Abs(float64(r.d.X.Data[i])-low) > 1e6*(high-low) {
			return true
		}
	}
	return false
}

// tinyClass is the fewest rows with which a class can be both learnt and checked.
const tinyClass = 5

func (r *reading) noteClasses() {
	v, rows := r.label.words, r.d.X.Rows
	var tiny, missingWords []string
	numbers, fractions := 0, 0
	for i, name := range v.names {
		if x, ok := r.Notation.Parse([]byte(name)); ok {
			if numbers++; !whole(x) {
				fractions++
			}
		}
		if v.counts[i] < tinyClass {
			tiny = append(tiny, name)
		}
		if table.IsMissingText([]byte(name)) {
			missingWords = append(missingWords, name)
		}
		if v.counts[i] == 1 && v.lines[i] == r.d.Line(rows-1) && slices.Contains([]string{"total", "totals", "sum", "mean", "average"}, table.Fold(name)) {
			r.notef("%s %d looks like a row of totals, but was read as data; delete it", r.Unit, v.lines[i])
		}
	}
	k := len(v.names)
	if numbers == k && (fractions > 0 && k > fewValues/2 || k > 2*fewValues && 2*len(tiny) > k) {
		r.notef("the class column %s looks continuous, with %d different numbers in %d rows; if it is not the class, name that with --label", table.Quote(r.label.name), k, rows)
		return
	}
	r.noteNames(tiny, fmt.Sprintf("tiny classes, of under %d rows: %%s", tinyClass))
	r.noteNames(missingWords, "kept as a class: %s; if it marks a missing label, pass it to --missing")
	r.noteLookalikes(r.label)
}

// noteLookalikes points out values that may be one value typed two ways.
func (r *reading) noteLookalikes(f *field) {
	first := map[string]string{}
	for i, name := range f.words.names {
		key := table.Fold(name)
		if x, ok := exactNumber(name); ok {
			key = strconv.FormatFloat(x, 'g', -1, 64)
		}
		if other, ok := first[key]; ok && key != "" {
			r.notef("%s and %s (%s %d) are different values of %s, as they are typed differently",
				table.Quote(other), table.Quote(name), r.Unit, f.words.lines[i], table.Quote(f.name))
			return
		}
		first[key] = name
	}
}
