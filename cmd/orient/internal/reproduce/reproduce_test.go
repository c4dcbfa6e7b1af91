package reproduce

import (
	"strings"
	"testing"

	"github.com/orient/orient/graph/cpu"
	"github.com/orient/orient/internal/report"
)

// The expected values are from hand calculation and an exact-arithmetic prototype.
func TestClaims(t *testing.T) {
	if testing.Short() {
		t.Skip("trains networks")
	}
	for _, want := range []struct {
		only  string
		holds bool
		ours  string
	}{
		{"cube3", true, "100%"},
		{"nested/constructed-3-layers", true, "4-12-256-8, untrained: test 100%, 5444 weights"},
		{"nested/constructed-4-layers", true, "4-12-4-16-8, untrained: test 100%, 328 weights"},
		{"nested/planes", false, "cut 240 of the 256"},
		{"kcr/4-12-256-8", true, "18.81"},
		{"kcr/4-18-256-8", false, "14.61"},
		{"distances/dimension", true, "24 planes for 65536 clusters"},
		{"distances/levels", true, "93 planes for 32768 clusters"},
		{"planes/added", true, "to 1000 clusters"},
		{"example-1/entropy", false, "0.281199574323"},
		{"example-1/conjugate", true, "conjugate"},
		{"example-1/reduction", true, "one layer"},
		{"example-2", true, ""},
		{"theorems", false, ""},
		{"removal", false, ""},
	} {
		checks, err := Checks(want.only)
		if err != nil {
			t.Fatal(err)
		}
		for _, check := range checks {
			c, err := check.Run(t.Context(), &Lab{Backend: cpu.Backend{}, Seed: 1, Page: report.New("")})
			if err != nil || c.Holds != want.holds || !strings.Contains(c.Ours, want.ours) || !c.Holds && c.Note == "" {
				t.Errorf("got %+v, %v; want %+v", c, err, want)
			}
		}
	}
}

func TestAnUnknownNameListsTheGroups(t *testing.T) {
	if _, err := Checks("cube"); err == nil || !strings.Contains(err.Error(), "cube3, cube4, nested") {
		t.Errorf("got %v", err)
	}
}
