package cuda

import (
	"unsafe"

	"github.com/orient/orient/cuda/internal/kernels"
	"github.com/orient/orient/graph"
)

const (
	lowestTile, highestTile = 4, 32 // rows
	opWords                 = int(unsafe.Sizeof(kernels.Op{}) / 4)
	stagedWords             = 1 << 22 // the most inputs and outputs that Predict moves at a time
)

// tiled is the regime for a network that fits in shared memory: one launch takes rows through a whole program.
type tiled struct {
	*engine
	training, scoring, predicting program
	blocks                        int // in training, each with its own copy of the gradient
	staged                        int // rows that in and out hold
	in, out                       pointer
}

// program is part of a plan, compiled for tiles of a number of rows.
type program struct {
	ops    []kernels.Op
	at     pointer
	height int
	shared int // bytes
}

func oddPitch(width int) int { return width | 1 }

// newTiled returns nil if the network does not fit.
func newTiled(e *engine) regime {
	if e.options.Wide {
		return nil
	}
	e.layout = newLayout(e.plan.Params, oddPitch, 4)
	t, plan := &tiled{engine: e}, e.plan
	// The lowest tiles that give no multiprocessor a second one finish soonest.
	height := lowestTile
	for height < highestTile && ceilDiv(e.job.Batch, height) > e.card.Processors {
		height *= 2
	}
	t.predicting = t.fit(highestTile, plan.Steps[:plan.Forward], nil)
	t.scoring = t.fit(highestTile, plan.Steps[:plan.Forward+1], nil)
	if e.job.Batch > 0 {
		t.training = t.fit(height, plan.Steps, plan.Sums)
		t.blocks = min(ceilDiv(e.job.Batch, t.training.height), e.card.Processors)
	}
	if max(t.predicting.shared, t.scoring.shared, t.training.shared) > e.card.Shared {
		return nil
	}
	t.staged = min(max(stagedWords/(e.job.Model.Inputs+e.job.Model.Outputs), 1), 1<<16)
	return t
}

// fit compiles for the highest tile, up to height, that shared memory holds.
func (t *tiled) fit(height int, steps []graph.Step, sums []graph.Sum) program {
	p := t.compile(height, steps, sums)
	if p.shared > t.card.Shared && height > lowestTile {
		return t.fit(height/2, steps, sums)
	}
	return p
}

func (t *tiled) compile(height int, steps []graph.Step, sums []graph.Sum) program {
	emits := len(steps) == t.plan.Forward
	words := kernels.Scratch + t.layout.size + opWords*(len(steps)+len(sums)+int(flag(emits)))
	starts := map[int]int32{graph.None: graph.None}
	width := func(value int) int32 {
		if value == graph.None {
			return 0
		}
		return int32(t.plan.Widths[value])
	}
	start := func(value int) int32 {
		if _, placed := starts[value]; !placed {
			starts[value] = int32(words)
			words += height * oddPitch(t.plan.Widths[value])
		}
		return starts[value]
	}
	start(graph.Input) // the kernel expects these two first
	start(graph.Target)
	param := func(p int) int32 { return int32(t.layout.offsetOf(p)) }

	var ops []kernels.Op
	for _, s := range steps {
		op := kernels.Op{
			Kind: kernels.OpMap, In: start(s.In), With: start(s.With), Out: start(s.Out), Width: width(s.Out), Depth: width(s.In),
			Weight: param(s.Weight), Bias: param(s.Bias), Transposed: flag(s.Transposed), F: int32(lastStage(s)), Gain: s.Gain,
		}
		if s.Kind == graph.Compare {
			op.Kind, op.Width, op.F, op.Flag = kernels.OpCompare, width(s.In), int32(s.Loss), flag(s.Total)
		}
		ops = append(ops, op)
	}
	written := map[int]bool{}
	adds := func(p int, bit int32) int32 {
		defer func() { written[p] = true }()
		return bit * flag(written[p])
	}
	for _, s := range sums {
		ops = append(ops, kernels.Op{
			Kind: kernels.OpSum, In: start(s.Left), With: start(s.Right), Width: width(s.Left), Depth: width(s.Right),
			Weight: param(s.Weight), Bias: param(s.Bias), Flag: adds(s.Weight, kernels.AddsWeight) | adds(s.Bias, kernels.AddsBias),
		})
	}
	if emits {
		ops = append(ops, kernels.Op{Kind: kernels.OpEmit, In: start(t.plan.Output), Width: width(t.plan.Output)})
	}
	return program{ops: ops, height: height, shared: 4 * words}
}

// lastStage returns the kernels' code for what a Map or an Add does last.
func lastStage(s graph.Step) int {
	if s.Kind == graph.Add {
		return kernels.Plus
	}
	return int(s.Activation)
}

func (t *tiled) programs() []*program { return []*program{&t.training, &t.scoring, &t.predicting} }

func (t *tiled) reserve() (b budget) {
	for i := range t.layout.places {
		p := &t.layout.places[i]
		p.gradient, p.stride, p.copies = p.offset, t.layout.size, t.blocks
	}
	t.layout.gradients = t.blocks * t.layout.size
	for _, p := range t.programs() {
		b.add(&p.at, opWords*len(p.ops))
	}
	b.add(&t.in, t.staged*t.job.Model.Inputs)
	b.add(&t.out, t.staged*t.job.Model.Outputs)
	return b
}

func (t *tiled) shrink() bool {
	t.staged /= 2
	defer func() { t.staged = max(t.staged, 1) }()
	return t.staged > 0
}

func (t *tiled) start() {
	for _, p := range t.programs() {
		upload(&t.queue, p.at, p.ops)
	}
}

func (t *tiled) warps() int { return t.card.Processors * kernels.TileThreads / kernels.Warp }

func (t *tiled) run(p *program, blocks int, feed []any, scale float32, tallies, results pointer) {
	t.launch(kernels.Tile, grid{blocks: blocks, shared: p.shared},
		append(feed, p.at, len(p.ops), p.height, t.weights, t.layout.size, scale, tallies, results)...)
}

func (t *tiled) spread(p *program, rows int) int {
	return min(ceilDiv(rows, p.height), t.card.Processors)
}

func (t *tiled) differentiate(rows, total int) {
	t.run(&t.training, t.blocks, t.feed(t.schedule, 0, rows), 1/float32(total), t.running, t.gradients)
}

func (t *tiled) score(rows int) {
	t.run(&t.scoring, t.spread(&t.scoring, rows), t.feed(0, 0, rows), 1, t.scores, 0)
}

func (t *tiled) predict(outputs, x []float32) {
	t.predictBy(t.staged, outputs, x, t.in, t.out, func(rows int) {
		const null = pointer(0)
		feed := []any{t.in, null, null, float32(0), null, null, 0, t.job.Model.Inputs, t.job.Model.Outputs, rows}
		t.run(&t.predicting, t.spread(&t.predicting, rows), feed, 1, 0, t.out)
	})
}
