package autoencoder

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/internal/bounds"
	"github.com/orient/orient/models/internal/linear"
)

const (
	// scalingError bounds the relative error of scaling a number, to an input or back, and rounding it to float32.
	scalingError = 0x1p-22
	// lengthError bounds the relative error of a length or a dot product in float64.
	lengthError = 0x1p-32
)

// prover decides one cluster at a time, by branch and bound. It carries the box round the ball through the network,
// and halves any box whose image is not wholly nearest the cluster's centre. Boxes are in the data's units.
type prover struct {
	geometry     *datasets.Geometry
	shift, scale []float64
	boxWork      int64 // of carrying one box through the network

	intervals *bounds.Intervals
	centres   kdTree // which also counts all the work
	scaled    bounds.Box

	// The cluster in hand.
	cluster int32
	centre  []float64
	radius  float64
	boxes   int64
}

// outcome is what the prover found of one cluster, and at what cost.
type outcome struct {
	verdict        RegionVerdict
	counterexample *Counterexample
	work, boxes    int64
}

func newProver(m *Model, g *datasets.Geometry) (*prover, error) {
	intervals, err := newIntervals(m.Network)
	if err != nil {
		return nil, err
	}
	p := &prover{geometry: g, shift: widen(m.Schema.Shift), scale: widen(m.Schema.Scale), intervals: intervals}
	p.centres = *newKDTree(g.Centres, linear.Range(g.Centres.Rows), linear.Range(g.Centres.Rows), nil)
	const unitWork = 16 // the activation at both ends of an interval, in multiply-adds
	for _, l := range m.Network.Layers {
		p.boxWork += int64(len(l.Weight.Data) + unitWork*len(l.Bias))
	}
	return p, nil
}

// clone returns a prover for one thread.
func (p *prover) clone() *prover {
	own := *p
	own.intervals, own.scaled = p.intervals.Clone(), bounds.NewBox(len(p.shift))
	return &own
}

func (p *prover) decide(ctx context.Context, cluster int, budget int64) outcome {
	p.cluster, p.centre = int32(cluster), widen(p.geometry.Centres.Row(cluster))
	p.centres.work, p.boxes = 0, 0
	// Scaling rounds a point. Its input is then the exact image of a point of this slightly larger ball.
	p.radius = p.geometry.Radius
	p.radius += scalingError * (p.radius + floats.Norm(p.centre, 2) + floats.Norm(p.shift, 2))
	ball := bounds.Box{Centre: p.centre, Radius: slices.Repeat([]float64{p.radius}, len(p.centre))}
	p.intervals.Confine(p.asInputs(ball))

	var o outcome
	o.verdict, o.counterexample = p.search(ctx, ball, budget)
	o.work, o.boxes = p.centres.work, p.boxes
	return o
}

// search takes the largest boxes first, so that it never spends everything on one corner of the ball.
func (p *prover) search(ctx context.Context, ball bounds.Box, budget int64) (RegionVerdict, *Counterexample) {
	const mostWaiting = 1 << 21 // coordinates, which bounds a thread's memory
	for queue := []bounds.Box{ball}; len(queue) > 0; queue = queue[1:] {
		if p.centres.work >= budget || len(queue)*len(p.centre) > mostWaiting || ctx.Err() != nil {
			return Unknown, nil
		}
		part := queue[0]
		image, finite := p.image(part)
		if finite && p.allNearestOwn(image) {
			continue
		}
		var found *Counterexample
		if p.boxes == 1 {
			found = p.probe(budget / 2)
		} else if finite && !p.allNearestOwn(pointBox(image.Centre)) {
			found = p.try(part.Centre)
		}
		if found != nil {
			return Refuted, found
		}
		queue = p.appendHalves(queue, part)
	}
	return Proved, nil
}

// appendHalves cuts a box across its longest side, and appends what of each half can meet the ball.
func (p *prover) appendHalves(queue []bounds.Box, b bounds.Box) []bounds.Box {
	axis := floats.MaxIdx(b.Radius)
	for _, sign := range []float64{-1, 1} {
		half := bounds.Box{Centre: slices.Clone(b.Centre), Radius: slices.Clone(b.Radius)}
		half.Radius[axis] /= 2
		half.Centre[axis] += sign * half.Radius[axis]
		if p.trim(half) {
			queue = append(queue, half)
		}
	}
	return queue
}

// trim shrinks a box to the least that holds its part of the ball, and reports whether there is any.
// On each axis the ball reaches furthest where the other coordinates are as near its centre as the box allows.
func (p *prover) trim(b bounds.Box) bool {
	gap := func(j int) float64 { return max(math.Abs(b.Centre[j]-p.centre[j])-b.Radius[j], 0) }
	spare := p.radius * p.radius * (1 + lengthError)
	for j := range p.centre {
		spare -= gap(j) * gap(j)
	}
	if spare < 0 {
		return false
	}
	for j, centre := range p.centre {
		reach := math.Sqrt(spare + gap(j)*gap(j))
		low, high := max(b.Centre[j]-b.Radius[j], centre-reach), min(b.Centre[j]+b.Radius[j], centre+reach)
		// The last term closes any crack that rounding leaves between two halves.
		b.Centre[j], b.Radius[j] = (low+high)/2, max(high-low, 0)/2+0x1p-50*(math.Abs(centre)+p.radius)
	}
	return true
}

// probe tries the centre and some points of the surface, which in many dimensions no box would reach in time.
func (p *prover) probe(budget int64) *Counterexample {
	const points = 32
	found := p.try(p.centre)
	random, far := rand.New(rand.NewPCG(uint64(p.cluster), 0x62616c6c)), make([]float64, len(p.centre))
	for i := 0; i < points && found == nil && p.centres.work < budget; i++ {
		for j, centre := range p.centre {
			far[j] = centre + 100*p.radius*random.NormFloat64()
		}
		found = p.try(far)
	}
	return found
}

// try returns a Counterexample if the point of the ball that is nearest to x is one.
func (p *prover) try(x []float64) *Counterexample {
	// Stop short of the surface by as much as rounding can move the point.
	within := max(2*p.geometry.Radius-p.radius, 0)
	share := 1.0
	distance := floats.Distance(x, p.centre, 2)
	if distance > within {
		share = within / distance
	}
	point, at := make([]float32, len(x)), bounds.NewBox(len(x))
	for j, centre := range p.centre {
		point[j] = float32(centre + share*(x[j]-centre))
		at.Centre[j] = float64(point[j])
		at.Radius[j] = scalingError * math.Abs(at.Centre[j]-p.shift[j])
	}
	image, finite := p.image(at)
	if !finite {
		return nil
	}
	rival := p.rivalOf(image)
	if rival < 0 {
		return nil
	}
	return &Counterexample{Cluster: int(p.cluster), Point: point, Rival: int(rival)}
}

// asInputs returns a box in the network's units. The next call overwrites it.
func (p *prover) asInputs(b bounds.Box) bounds.Box {
	for j, scale := range p.scale {
		p.scaled.Centre[j] = (b.Centre[j] - p.shift[j]) / scale
		p.scaled.Radius[j] = b.Radius[j] / scale
	}
	return p.scaled
}

// image returns a box that holds the reconstruction of every point of the ball in b. The next call overwrites it.
func (p *prover) image(b bounds.Box) (_ bounds.Box, finite bool) {
	p.boxes++
	p.centres.work += p.boxWork
	out, finite := p.intervals.Enclose(p.asInputs(b))
	if !finite {
		return out, false
	}
	for j, scale := range p.scale {
		centre, radius := out.Centre[j]*scale+p.shift[j], out.Radius[j]*scale
		out.Centre[j], out.Radius[j] = centre, radius+scalingError*(math.Abs(centre)+radius)
	}
	return out, true
}

func pointBox(x []float64) bounds.Box { return bounds.Box{Centre: x, Radius: make([]float64, len(x))} }

// allNearestOwn reports whether every point of a box is nearer the cluster's centre than any other.
func (p *prover) allNearestOwn(b bounds.Box) bool {
	all := true
	p.meetRivals(b, func(_ int32, _, most float64) bool {
		all = all && most < 0
		return all
	})
	return all
}

// rivalOf returns a cluster whose centre is at least as near every point of a box as this one's, or -1.
func (p *prover) rivalOf(b bounds.Box) int32 {
	found := int32(-1)
	p.meetRivals(b, func(rival int32, least, _ float64) bool {
		if found < 0 && least >= 0 {
			found = rival
		}
		return found < 0
	})
	return found
}

// meetRivals calls meet, until it returns false, for each other centre k that a point y of the box could be as near
// as the cluster's centre c. It passes the range over the box of (k - c) . (y - c) - |k - c|^2 / 2, which is
// negative just where y is nearer c. That needs |k - c| to be at most 2 |y - c|, so few centres are met.
func (p *prover) meetRivals(b bounds.Box, meet func(rival int32, least, most float64) (more bool)) {
	squares := 0.0
	for j, c := range p.centre {
		farthest := math.Abs(b.Centre[j]-c) + b.Radius[j]
		squares += farthest * farthest
	}
	reach, more := 2*math.Sqrt(squares)*(1+lengthError), true
	wanted := func(_ *box, least float64) bool { return more && least <= reach }
	p.centres.search(p.cluster, foreign, wanted, func(rival int32, distance float64) {
		if !more || distance > reach {
			return
		}
		middle, spread := -distance*distance/2, lengthError*distance*reach
		for j, k := range p.geometry.Centres.Row(int(rival)) {
			towards := float64(k) - p.centre[j]
			middle += towards * (b.Centre[j] - p.centre[j])
			spread += math.Abs(towards) * b.Radius[j]
		}
		more = meet(rival, middle-spread, middle+spread)
	})
}
