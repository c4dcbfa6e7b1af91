package trained

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/orient/orient/internal/bounds"
	"github.com/orient/orient/internal/progress"
	"github.com/orient/orient/models"
	"github.com/orient/orient/sofic"
	"github.com/orient/orient/sofic/internal/margin"
)

const (
	// samples is how many random points of a box the first fit has.
	samples = 20_000
	// fittedGap is the share of the gap from which points are fitted. The rest is room for the bounds to be loose.
	fittedGap = 0.9
	// mostExceptions ends a failing proof once it has enough points for the next fit.
	mostExceptions = 40
	// batchOfParts is how many parts the threads examine between two meetings.
	batchOfParts = 1024
)

// part is a box of the network's inputs. It is held by its ends, so that its halves cover it exactly.
type part struct{ low, high []float64 }

// box returns a box that holds the part.
func (p part) box() bounds.Box {
	box := bounds.NewBox(len(p.low))
	for j, low := range p.low {
		box.Centre[j] = (low + p.high[j]) / 2
		box.Radius[j] = math.Nextafter(max(box.Centre[j]-low, p.high[j]-box.Centre[j]), math.Inf(1))
	}
	return box
}

// halves splits the part across input j.
func (p part) halves(j int) []part {
	lower, upper := part{p.low, slices.Clone(p.high)}, part{slices.Clone(p.low), p.high}
	lower.high[j] = (p.low[j] + p.high[j]) / 2
	upper.low[j] = lower.high[j]
	return []part{lower, upper}
}

// boxProver proves that a cut gives the original's class wherever in a box the original wins by the gap.
type boxProver struct {
	whole    part
	gap      float64
	original []models.Layer
	budget   sofic.Budget
}

// prepareBox labels random points of the box. It leaves the search with no prover if none is outside the gap.
func (s *search) prepareBox(ctx context.Context) error {
	domain := s.result.Domain
	b := &boxProver{gap: domain.Gap, original: s.original, budget: s.budget}
	for j := range domain.Low {
		low, lowDoubt, lowErr := s.frame.input(j, float64(domain.Low[j]))
		high, highDoubt, highErr := s.frame.input(j, float64(domain.High[j]))
		if err := cmp.Or(lowErr, highErr); err != nil {
			return err
		}
		b.whole.low, b.whole.high = append(b.whole.low, low-lowDoubt), append(b.whole.high, high+highDoubt)
	}
	random, covered := rand.New(rand.NewPCG(1, 1)), 0
	for range samples {
		if err := sofic.CheckTime(ctx); err != nil {
			return err
		}
		x := make([]float64, len(domain.Low))
		for j, low := range b.whole.low {
			x[j] = low + (b.whole.high[j]-low)*random.Float64()
		}
		class, lead := b.winner(x)
		if lead >= fittedGap*b.gap {
			s.points.add(x, class)
		}
		if lead >= b.gap {
			covered++
		}
	}
	share := float64(covered) / samples
	s.result.Covered = &share
	if share < 0.5 {
		progress.Warnf(ctx, "the original wins by %g in only %.1f%% of the box; lower `gap` to cover more",
			b.gap, 100*share)
	}
	if covered == 0 {
		s.reasons = []string{"at no sampled point do the two best scores differ by the gap, " +
			"so a proof would say nothing"}
		return nil
	}
	s.prove = b.prove
	return nil
}

// winner returns the original's class at a point, and by how much it wins.
func (b *boxProver) winner(x []float64) (class int, lead float64) {
	scores := apply(b.original, x)
	class = floats.MaxIdx(scores)
	lead, _ = margin.Of(scores, class)
	return class, lead
}

// finding is what is learnt of one part. A part that has neither halves nor an exception is proved.
type finding struct {
	halves    []part
	exception []float64
	class     int // the original's, at the exception
}

// prove halves the box until the bounds hold on every part. It goes breadth first, so that exceptions show early.
// Threads share each batch of parts, and the result does not depend on how many there are.
func (b *boxProver) prove(ctx context.Context, c *cut) (exceptions labelled, err error) {
	threads := make([]*bounds.Zonotopes, runtime.GOMAXPROCS(0))
	for i := range threads {
		threads[i], err = bounds.NewZonotopes(plain(b.original...), len(c.kept), plain(c.last)[0])
		if err != nil {
			return labelled{}, err
		}
	}
	phase := progress.Begin(ctx, "proving the box, part by part", 0)
	defer phase.End()
	reduced, queue := c.layers(), []part{b.whole}
	for visited, limit := 0, math.MaxInt; len(queue) > 0 && visited < limit; {
		findings := make([]finding, min(len(queue), batchOfParts))
		var group sync.WaitGroup
		for thread, zonotopes := range threads {
			group.Go(func() {
				for i := thread; i < len(findings) && ctx.Err() == nil; i += len(threads) {
					findings[i] = b.examine(queue[i], zonotopes, reduced)
				}
			})
		}
		group.Wait()
		// If the context has ended, some parts were passed over, and their findings must not be read as proofs.
		if err := b.budget.CheckWindows(ctx, len(queue), "splitting the box"); err != nil {
			return labelled{}, err
		}
		queue, visited = queue[len(findings):], visited+len(findings)
		phase.Add(int64(len(findings)))
		for _, f := range findings {
			queue = append(queue, f.halves...)
			if f.exception != nil { // the proof has failed; more like this are worth looking for, but not for long
				exceptions.add(f.exception, f.class)
				limit = min(limit, 2*visited+1000)
			}
		}
		if len(exceptions.inputs) >= mostExceptions {
			break
		}
	}
	return exceptions, nil
}

func (b *boxProver) examine(p part, zonotopes *bounds.Zonotopes, reduced []models.Layer) finding {
	box := p.box()
	doubtful, proved := b.holds(zonotopes.Enclose(box))
	if proved {
		return finding{}
	}
	class, lead := b.winner(box.Centre)
	kept, _ := margin.Of(apply(reduced, box.Centre), class)
	if lead >= fittedGap*b.gap && kept < margin.Least/2 {
		return finding{exception: box.Centre, class: class}
	}
	return finding{halves: p.halves(zonotopes.Loosest(doubtful))}
}

// holds reports whether the bounds on the original's scores and on the new ones prove the claim. If not, it returns
// the form that was not positive. Each class must either fail to win by the gap, or lead the new scores where it does.
func (b *boxProver) holds(before, after []bounds.Form) (doubtful bounds.Form, proved bool) {
	centres := make([]float64, len(before))
	for class, score := range before {
		centres[class] = score.Centre()
	}
	for class := range before {
		_, rival := margin.Of(centres, class)
		overRival := before[class].Minus(before[rival])
		_, lead := overRival.Range()
		if lead < b.gap {
			continue
		}
		for other := range after {
			ahead := after[class].Minus(after[other])
			if other == class || ahead.Positive() {
				continue
			}
			doubtful = ahead.Where(before[class].Minus(before[other]), b.gap)
			if !doubtful.Positive() && (other == rival || !ahead.Where(overRival, b.gap).Positive()) {
				return doubtful, false
			}
		}
	}
	return bounds.Form{}, true
}
