package preprocess_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/orient/orient/internal/preprocess"
)

func TestInstantsAgreeWithPackageTime(t *testing.T) {
	layouts := []string{
		time.RFC3339Nano, time.DateTime, time.DateOnly, "2006-01-02 15:04:05.000-0700", "2006-01-02 15:04:05-07",
		"2006/1/2 15:04", "2006-01-02 15:04:05 UTC", "1/2/2006 3:04:05 PM", "1/2/06 15:04", "02/01/2006", "02-01-2006",
		"2.1.2006 15:04", "02.01.06", "2-Jan-06", "January 2, 2006", "2 Jan 2006, 15:04",
		time.RFC1123Z, "Monday, January 2, 2006", "02Jan2006", "02Jan2006:15:04:05",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		zone := time.FixedZone("", 1800*(random.IntN(48)-24))
		instant := time.Unix(86400+random.Int64N(59*365*86400), 1e3*random.Int64N(1e6)).In(zone)
		for _, layout := range layouts {
			order := preprocess.DayFirst
			if strings.HasPrefix(layout, "1/") {
				order = preprocess.MonthFirst
			}
			text := instant.Format(layout)
			want, err := time.Parse(layout, text)
			for _, text := range []string{text, strings.ToLower(text), strings.ToUpper(text)} {
				got, _, ok := preprocess.ParseInstant([]byte(text), order)
				if err != nil || !ok || got != preprocess.Seconds(want) {
					t.Fatalf("%s is %f, %v; want %v, %v", text, got, ok, want, err)
				}
			}
		}
	}
}

func TestADurationIsItsSeconds(t *testing.T) {
	for text, want := range map[string]float64{
		"0 days 00:48:36": 2916, "2 days 01:00:00.250000": 176400.25, "-1 days +23:00:00": -3600,
		"1 day, 0:00:05": 86405, "26:03:00": 93780, "100:00:01": 360001, "-0:00:30": -30,
	} {
		if got, _, ok := preprocess.ParseInstant([]byte(text), preprocess.UnknownOrder); !ok || got != want {
			t.Errorf("%s is %f, %v; want %f", text, got, ok, want)
		}
	}
}

func TestCodesAreNotInstants(t *testing.T) {
	for _, text := range []string{
		"1.2.10", "2024-02-30", "2024-13-01", "40-49", "1-2-3", "16:9", "25:00", "2024-03", "May 2024", "10 11 2012",
		"192.168.1.1", "2024-03-12x", "555-12-1234", "1,2,2024", "2024-03-12 10", "may may 2024", "13/13/2024",
		"Monday", "1MAR12", "30 days", "30:70:00", "1:2:3", "1 days 25:00:00", "30:10:00 pm",
	} {
		if seconds, _, ok := preprocess.ParseInstant([]byte(text), preprocess.DayFirst); ok {
			t.Errorf("%s is read as %f", text, seconds)
		}
	}
}

// FuzzCell demands that a typed value, written out, reads back as itself.
func FuzzCell(f *testing.F) {
	for _, seed := range []string{"-1.5e3", "1 234,5", "TRUE", "2024-03-12T10:00:00.25+01:00", "3/25/24 1:05 PM", "1-Mar-24"} {
		f.Add([]byte(seed), false)
	}
	f.Fuzz(func(t *testing.T, text []byte, comma bool) {
		cell := preprocess.Notation{Comma: comma, Grouped: true}.Cell(text)
		const first, last = -62167219200, 253402300799 // of the years that have four digits
		if cell.Kind == preprocess.Text || cell.Kind == preprocess.Instant && (cell.Number < first || cell.Number > last) {
			return
		}
		written := preprocess.Cell{Kind: cell.Kind, Number: cell.Number}.AppendText(nil)
		if again := (preprocess.Notation{}).Cell(written); again.Kind != cell.Kind || again.Number != cell.Number {
			t.Fatalf("%q is %v, which is written %q and read as %v", text, cell, written, again)
		}
	})
}
