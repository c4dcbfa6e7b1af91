package setting

import (
	"errors"
	"fmt"
	"math"
	"testing"
)

func TestAsFlags(t *testing.T) {
	for message, want := range map[string]string{
		"pass `header` or `no-header`":                 "pass --header or --no-header",
		"pass `missing`=\"?\", or `label` none":        "pass --missing=\"?\", or --label none",
		"column \"a \\\" `b`\" is empty; use `ignore`": "column \"a \\\" `b`\" is empty; use --ignore",
		"a lone \" is no quotation; use `quote` none":  "a lone \" is no quotation; use --quote none",
	} {
		got := AsFlags(message)
		if got != want {
			t.Errorf("AsFlags(%q) = %q, want %q", message, got, want)
		}
	}
}

func TestCheck(t *testing.T) {
	for _, bad := range []float64{0, -1, math.NaN(), math.Inf(1)} {
		var e *Error
		err := fmt.Errorf("training: %w", Check("lr", bad))
		if !errors.As(err, &e) || e.Name != "lr" {
			t.Errorf("a rate of %g gives %v", bad, err)
		}
	}
	err := errors.Join(Check("lr", 1e-9), Check("momentum", 0), Check("layers", 4), Check("seed", -1))
	if err != nil {
		t.Error(err)
	}
}
