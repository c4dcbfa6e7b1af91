package progress

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestWatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var got []Report
		ctx, stop := Watch(context.Background(), func(r Report) { got = append(got, r) })
		tick := func() {
			time.Sleep(interval)
			synctest.Wait()
		}
		tick() // with no phase open
		outer := Begin(ctx, "outer", 10)
		outer.Skip(4)
		outer.Add(2)
		outer.Describe("loss %d", 3)
		inner := Begin(ctx, "inner", 0)
		Begin(Unwatched(ctx), "hidden", 0)
		Notef(Unwatched(ctx), "hidden")
		tick()
		inner.End()
		Notef(ctx, "a %s", "note")
		tick()
		stop()
		Notef(ctx, "too late")
		tick()
		want := []Report{
			{Phase: "inner", Elapsed: interval},
			{Note: "a note"},
			{Phase: "outer", Detail: "loss 3", Done: 6, Total: 10, Elapsed: 2 * interval, Left: 4 * interval},
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	})
}
