package cpu

import "time"

const (
	// window is how long one way of running is timed: a container's CPU limit
	// acts over 100 ms, and a shorter window could miss it.
	window = 100 * time.Millisecond
	// longStep outlasts the scheduler's time slices, so threads cannot lose on it.
	longStep = 50 * time.Millisecond
	// maxHold is the most windows before the slower way is tried again.
	maxHold = 32
)

// governor times steps with and without the helper threads, and keeps to the
// faster way. On a busy machine, a step can wait for a thread that is not running.
type governor struct {
	alone bool      // how to run the next step
	began time.Time // of the current step

	rows, steps int
	elapsed     time.Duration

	aloneRate, sharedRate float64 // rows a second, when last timed
	hold, backoff         int     // windows until the other way is tried, and the last such wait when alone
}

func (g *governor) observe(rows int, took time.Duration) {
	g.rows, g.steps, g.elapsed = g.rows+rows, g.steps+1, g.elapsed+took
	rate, long := float64(g.rows)/g.elapsed.Seconds(), g.elapsed > time.Duration(g.steps)*longStep
	// The way that lost last time, and is clearly losing again, need not finish its window.
	last, other, least := g.sharedRate, g.aloneRate, window/4
	if g.alone {
		last, other, least = g.aloneRate, g.sharedRate, window/20 // one thread has no stalls to average out
	}
	losing := other > max(last, 1.25*rate)
	if g.elapsed < window && (!losing || g.elapsed < least) {
		return
	}
	g.rows, g.steps, g.elapsed = 0, 0, 0
	if g.alone {
		g.aloneRate = rate
	} else {
		g.sharedRate = rate
	}
	aloneWins := g.aloneRate > g.sharedRate
	switch {
	case long && !g.alone:
	case aloneWins && !g.alone: // perhaps a passing disturbance, so try again soon at first
		g.backoff = min(2*g.backoff+1, maxHold)
		g.alone, g.hold = true, g.backoff
	case !aloneWins && g.alone:
		g.alone, g.hold, g.backoff = false, maxHold, 0
	default:
		if g.hold--; g.hold <= 0 {
			g.alone = !g.alone
		}
	}
}
