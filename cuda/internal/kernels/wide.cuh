// The kernels that go round the products of a network too wide for shared memory.
// Each takes any grid.

INLINE i64 grid_thread() { return i64(blockIdx.x) * THREADS + threadIdx.x; }
INLINE i64 grid_threads() { return i64(gridDim.x) * THREADS; }

// gather copies the inputs and targets of some rows of a batch.
KERNEL(THREADS, 4)
gather(const float* x, const float* targets, const int* labels, double off, const int* order, Cursor* cursor, i64 batch,
       i64 inputs, i64 outputs, i64 rows, float* input, float* target) {
  Feed feed{x, targets, labels, float(off), order, inputs, outputs};
  feed.seek(cursor, batch);
  ROLLED for (i64 cell = grid_thread(); cell < rows * (inputs + outputs); cell += grid_threads()) {
    const i64 i = cell / (inputs + outputs), col = cell % (inputs + outputs);
    *(col < inputs ? input + i * inputs + col : target + i * outputs + col - inputs) = feed.cell(i, col);
  }
}

// finish adds copies of a matrix in order, and applies the stages. in may be out.
KERNEL(THREADS, 4)
finish(const float* in, i64 copies, float* out, i64 rows, i64 cols, const float* bias, const float* with, i64 f, double gain) {
  const Stages stages{bias, with, int(f), float(gain)};
  const i64 quads = (cols + 3) / 4;
  ROLLED for (i64 q = grid_thread(); q < rows * quads; q += grid_threads()) {
    const i64 col = q % quads * 4, at = q / quads * cols + col;
    const Quad quad(col, cols);
    float z[4];
    quad.load(z, in + at);
#pragma unroll 4
    for (i64 copy = 1; copy < copies; copy++) quad.add(z, in + copy * rows * cols + at);
    stages.apply(z, quad, col, at);
    quad.store(out + at, z);
  }
}

// compare gives each warp a row. The gradient, tallies and labels may each be null.
KERNEL(THREADS, 4)
compare(i64 loss, const float* y, const float* t, float* gradient, i64 rows, i64 width, double scale, Tally* tallies,
        const int* labels, const int* order) {
  Tally share{0, 0};
  ROLLED for (i64 i = grid_thread() / WARP; i < rows; i += grid_threads() / WARP) {
    const i64 at = i * width;
    share.loss += row_loss(loss, y + at, t + at, gradient ? gradient + at : nullptr, width, float(scale));
    if (labels) share.correct += row_choice(y + at, width) == labels[order[i]];
  }
  if (tallies) record(tallies, share);
}
