package main

import "testing"

func TestItRunsOnIris(t *testing.T) {
	if err := run(t.Context(), "../iris.csv"); err != nil {
		t.Error(err)
	}
}
