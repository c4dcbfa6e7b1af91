package preprocess_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/orient/orient/internal/preprocess"
)

// everyKind has the inputs size, member=False, member=True, day, seen, and the marks of size and member.
func everyKind(t *testing.T) *preprocess.Encoder {
	s := &preprocess.Schema{
		Columns: []preprocess.Column{
			{Name: "size", MarksMissing: true},
			{Name: "member", Categories: []string{"False", "True"}, MarksMissing: true},
			{Name: "day", Precise: true, Offset: 0.5},
			{Name: "seen", Instants: true},
		},
		Layout: preprocess.Layout{Typed: true, Missing: []string{"-999"}},
		Fill:   []float32{10, 0, 0, 20240312, 0, 0, 0},
		Shift:  []float32{10, 0, 0, 20240312, 0, 0, 0},
		Scale:  []float32{2, 1, 1, 0.5, 86400, 1, 1},
	}
	if err := s.Validate(); err != nil {
		t.Fatal(err)
	}
	return preprocess.NewEncoder(s)
}

func TestEveryFormOfARowGivesTheSameInputs(t *testing.T) {
	e, nan := everyKind(t), math.NaN()
	for _, c := range []struct {
		text     map[string]string
		values   map[string]any
		features []float64
		want     []float32
	}{
		{
			map[string]string{"size": " 14 ", "member": "TRUE", "day": "20240313", "seen": "1970-01-03", "other": "x"},
			map[string]any{"size": 14, "member": true, "day": 20240313.0, "seen": time.Unix(2*86400, 0)},
			[]float64{14, 0, 1, 20240313, 2 * 86400},
			[]float32{2, 0, 1, 1, 2, 0, 0},
		},
		{
			map[string]string{"size": "-999", "member": "NA", "day": "", "seen": "NaT"},
			map[string]any{"size": -999, "member": nil, "day": nan, "seen": nil},
			[]float64{nan, nan, nan, nan, nan},
			[]float32{0, 0, 0, 0, 0, 1, 1},
		},
		{
			map[string]string{"size": "8", "member": "perhaps", "day": "20240312", "seen": "12:00"},
			map[string]any{"size": uint8(8), "member": 2, "day": "20240312", "seen": "1 Jan 1970 12:00 PM"},
			[]float64{8, 0, 0, 20240312, 43200},
			[]float32{-1, 0, 0, -1, 0.5, 0, 0},
		},
	} {
		got := make([]float32, e.Width())
		check := func(form string, err error) {
			if err != nil || !slices.Equal(got, c.want) {
				t.Errorf("%v as %s gives %v, %v; want %v", c.text, form, got, err, c.want)
			}
			copy(got, slices.Repeat([]float32{9}, len(got)))
		}
		check("text", preprocess.Record(e, got, c.text))
		check("values", preprocess.Record(e, got, c.values))
		check("features", preprocess.Row(e, got, c.features))
	}
}

func TestCellsThatDoNotFitTheirColumnAreErrors(t *testing.T) {
	e := everyKind(t)
	for _, c := range [][3]string{
		{"size", "big", "not a number"}, {"size", "1e39", "beyond"}, {"size", "2024-03-12", "not a number"},
		{"seen", "45363", "not a date"}, {"seen", "02/03/2024", "month first"},
	} {
		record := map[string]string{"size": "", "member": "", "day": "", "seen": ""}
		record[c[0]] = c[1]
		err := preprocess.Record(e, make([]float32, e.Width()), record)
		if err == nil || !strings.Contains(err.Error(), c[0]) || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s = %s gives %v", c[0], c[1], err)
		}
	}
}

func TestEncodingAllocatesNothing(t *testing.T) {
	e := everyKind(t)
	inputs, row := make([]float32, e.Width()), []float32{14, 0, 1, 20240312, 0}
	text := map[string]string{"size": "1.5", "member": "True", "day": "", "seen": "2024-03-12T10:00:00.000000000+01:00"}
	values := map[string]any{"size": 1.5, "member": true, "day": "20240312", "seen": time.Unix(0, 0)}
	for form, encode := range map[string]func() error{
		"features": func() error { return preprocess.Row(e, inputs, row) },
		"text":     func() error { return preprocess.Record(e, inputs, text) },
		"values":   func() error { return preprocess.Record(e, inputs, values) },
	} {
		var err error
		if n := testing.AllocsPerRun(10, func() { err = encode() }); n > 0 || err != nil {
			t.Errorf("%s: %g allocations, %v", form, n, err)
		}
	}
}
