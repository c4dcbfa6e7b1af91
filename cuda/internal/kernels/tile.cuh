// The kernel for networks that fit in shared memory. A block takes a tile of
// rows through the whole plan and leaves its own copy of the gradient.
//
// Shared memory holds scratch, the weights, the program and the values, in that
// order. Every matrix there has an odd pitch, so neither its rows nor its
// columns conflict in the banks.

constexpr int TILE_THREADS = 512;
constexpr int SCRATCH = 4 * TILE_THREADS;
constexpr int NONE = -1;

enum { MAP, COMPARE, SUM, EMIT };
enum { ADDS_WEIGHT = 1, ADDS_BIAS = 2 };

// Op is kernels.Op in Go, which describes the fields.
struct Op {
  int kind, in, with, out;
  int width, depth, weight, bias;
  int transposed, f, flag;
  float gain;
};

INLINE int pitch(int width) { return width | 1; }

// quotient is a / b for 0 <= a < 2^20, several times sooner than an integer division.
INLINE int quotient(int a, int b) { return int(__fdividef(a + 0.5f, float(b))); }

// View is n vectors in shared memory: number k of vector i is at start + i*apart + k*step.
struct View {
  int start, n, apart, step;
};

// Patch is a thread's 4 x COLS inner products, of a's vectors i, i + down, ...
// with b's vectors j, j + across, ... Neighbouring threads have neighbouring j.
template <int COLS>
struct Patch {
  float sum[4][COLS];
  int i, j, down, across;

  INLINE Patch(View a, View b, int index, int from, int to) : down((a.n + 3) / 4), across((b.n + COLS - 1) / COLS) {
    i = quotient(index, across), j = index - i * across;
    int left[4], right[COLS];
#pragma unroll
    for (int r = 0; r < 4; r++) {
      left[r] = a.start + min(i + r * down, a.n - 1) * a.apart;
#pragma unroll
      for (int c = 0; c < COLS; c++) sum[r][c] = 0.f;
    }
#pragma unroll
    for (int c = 0; c < COLS; c++) right[c] = b.start + min(j + c * across, b.n - 1) * b.apart;
#pragma unroll(COLS == 1 ? 4 : 2)
    for (int k = from; k < to; k++)
#pragma unroll
      for (int r = 0; r < 4; r++)
#pragma unroll
        for (int c = 0; c < COLS; c++) sum[r][c] += shared[left[r] + k * a.step] * shared[right[c] + k * b.step];
  }

  template <class Put>
  INLINE void emit(View a, View b, Put put) const {
#pragma unroll
    for (int r = 0; r < 4; r++)
#pragma unroll
      for (int c = 0; c < COLS; c++)
        if (i + r * down < a.n && j + c * across < b.n) put(i + r * down, j + c * across, sum[r][c]);
  }
};

// each_cell shares the cells of a matrix among the block's threads.
template <class Visit>
INLINE void each_cell(int rows, int cols, Visit visit) {
  ROLLED for (int cell = threadIdx.x; cell < rows * cols; cell += TILE_THREADS) {
    const int i = quotient(cell, cols);
    visit(i, cell - i * cols);
  }
}

// multiply calls put(i, j, z) with the inner product z of a's vector i and b's vector j.
// When there are too few to occupy the block, it cuts each into slices and adds those in order.
template <class Put>
INLINE void multiply(View a, View b, int depth, Put put) {
  const int down = (a.n + 3) / 4, patches = down * b.n, thread = threadIdx.x;
  if (patches > TILE_THREADS) {
    ROLLED for (int p = thread; p < down * ((b.n + 3) / 4); p += TILE_THREADS) Patch<4>(a, b, p, 0, depth).emit(a, b, put);
    return;
  }
  const int most = max(1, min(quotient(TILE_THREADS, patches), depth / 16));
  const int span = quotient(depth + most - 1, most), slice = quotient(thread, patches), cells = a.n * b.n;
  if (slice < most) {
    const Patch<1> patch(a, b, thread - slice * patches, slice * span, min(depth, (slice + 1) * span));
    if (most == 1)
      patch.emit(a, b, put);
    else
      patch.emit(a, b, [&](int i, int j, float z) { shared[slice * cells + i * b.n + j] = z; });
  }
  if (most == 1) return;
  __syncthreads(); // the slices are in scratch
  each_cell(a.n, b.n, [&](int i, int j) {
    float z = 0.f;
    for (int s = 0; s < most; s++) z += shared[s * cells + i * b.n + j];
    put(i, j, z);
  });
}

INLINE void run_map(const Op& op, int rows) {
  const auto finish = [&](int i, int j, float z) {
    const int at = i * pitch(op.width) + j;
    if (op.bias != NONE) z += shared[SCRATCH + op.bias + j];
    shared[op.out + at] = op.with == NONE ? activate(z, op.f, op.gain) : combine(z, shared[op.with + at], op.f, op.gain);
  };
  if (op.weight == NONE) {
    each_cell(rows, op.width, [&](int i, int j) { finish(i, j, shared[op.in + i * pitch(op.width) + j]); });
    return;
  }
  const View units = op.transposed ? View{SCRATCH + op.weight, op.width, 1, pitch(op.width)}
                                   : View{SCRATCH + op.weight, op.width, pitch(op.depth), 1};
  multiply(View{op.in, rows, pitch(op.depth), 1}, units, op.depth, finish);
}

// run_sum writes to the block's gradient, or adds to it if an earlier tile or Sum has written.
INLINE void run_sum(const Op& op, int rows, float* gradient, bool later) {
  const auto put = [&](int adds, int at, float z) { gradient[at] = later || op.flag & adds ? gradient[at] + z : z; };
  if (op.weight != NONE)
    multiply(View{op.in, op.width, 1, pitch(op.width)}, View{op.with, op.depth, 1, pitch(op.depth)}, rows,
             [&](int i, int j, float z) { put(ADDS_WEIGHT, op.weight + i * pitch(op.depth) + j, z); });
  if (op.bias == NONE) return;
  if (op.bias == op.weight) __syncthreads(); // one 1 x 1 Param is both
  // Counted from the last thread, which the product is the least likely to have used.
  ROLLED for (int j = TILE_THREADS - 1 - threadIdx.x; j < op.width; j += TILE_THREADS) {
    float z = 0.f;
    for (int i = 0; i < rows; i++) z += shared[op.in + i * pitch(op.width) + j];
    put(ADDS_BIAS, op.bias + j, z);
  }
}

// run_compare gives each warp a row. It counts correct rows if it has their order.
INLINE void run_compare(const Op& op, int rows, float scale, const int* labels, const int* order, Tally& share) {
  ROLLED for (int i = threadIdx.x / WARP; i < rows; i += TILE_THREADS / WARP) {
    float* row = shared + i * pitch(op.width);
    const float loss = row_loss(op.f, row + op.in, row + op.with, op.out == NONE ? nullptr : row + op.out, op.width, scale);
    if (op.flag) share.loss += loss;
    if (op.flag && order) share.correct += row_choice(row + op.in, op.width) == labels[order[i]];
  }
}

// tile runs a program on rows, `height` at a time. Its results are a gradient
// for each block when it trains (which is when it has a cursor), or the rows' outputs.
KERNEL(TILE_THREADS, 1)
tile(const float* x, const float* targets, const int* labels, double off, const int* order, Cursor* cursor, i64 batch,
     i64 inputs, i64 outputs, i64 rows, const float* program, i64 ops, i64 height, const float* weights, i64 size,
     double scale, Tally* tallies, float* results) {
  Feed feed{x, targets, labels, float(off), order, inputs, outputs};
  feed.seek(cursor, batch);
  const int words = ops * sizeof(Op) / 4, code = SCRATCH + size;
  const int input = code + words, target = input + height * pitch(inputs);
#pragma unroll 4
  for (int i = 4 * threadIdx.x; i < size + words; i += 4 * TILE_THREADS) {
    float quad[4];
    load4(quad, i < size ? weights + i : program + (i - size));
    store4(shared + SCRATCH + i, quad);
  }

  const i64 start = blockIdx.x * height;
  if (cursor && start >= rows) // a short batch has left this block idle
    ROLLED for (int i = threadIdx.x; i < size; i += TILE_THREADS) results[blockIdx.x * size + i] = 0.f;
  Tally share{0, 0};
  ROLLED for (i64 first = start; first < rows; first += gridDim.x * height) {
    const int n = rows - first < height ? rows - first : height;
    each_cell(n, tallies ? inputs + outputs : inputs, [&](int i, int col) {
      shared[col < inputs ? input + i * pitch(inputs) + col : target + i * pitch(outputs) + col - int(inputs)] = feed.cell(first + i, col);
    });
    __syncthreads(); // the weights, program and rows are in place
    ROLLED for (int next = 0; next < ops; next++) {
      const Op op = reinterpret_cast<const Op*>(shared + code)[next];
      if (op.kind == MAP) run_map(op, n);
      if (op.kind == COMPARE) run_compare(op, n, float(scale), labels, labels && !cursor ? order + first : nullptr, share);
      if (op.kind == SUM) run_sum(op, n, results + blockIdx.x * size, first != start);
      if (op.kind == EMIT)
        each_cell(n, op.width, [&](int i, int j) { results[(first + i) * op.width + j] = shared[op.in + i * pitch(op.width) + j]; });
      __syncthreads(); // the op's result is complete
    }
  }
  if (tallies) record(tallies, share);
}
