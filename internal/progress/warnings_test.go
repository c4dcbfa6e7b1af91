package progress

import (
	"slices"
	"testing"
)

func TestWarningsReachEveryListAndTheWatcherOnce(t *testing.T) {
	var shown []Report
	ctx, stop := Watch(t.Context(), func(r Report) { shown = append(shown, r) })
	defer stop()
	ctx, all := Collect(ctx)
	Warnf(ctx, "first")
	part, some := Collect(Unwatched(ctx))
	Warnf(part, "second")
	Warnf(part, "first")
	Warnf(Silent(part), "third")

	if !slices.Equal(all.List(), []string{"first", "second"}) || !slices.Equal(some.List(), []string{"second", "first"}) {
		t.Errorf("the whole has %q, and the part %q", all.List(), some.List())
	}
	if !slices.Equal(shown, []Report{{Note: "first", Warning: true}, {Note: "second", Warning: true}}) {
		t.Errorf("the watcher saw %v", shown)
	}
}
