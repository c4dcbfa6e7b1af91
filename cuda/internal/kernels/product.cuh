// The register-tiled matrix product, in four shapes.

// Panel moves SIZE vectors of an operand into shared memory, DEPTH numbers of
// each at a time, by way of registers so that loads overlap the arithmetic.
template <int SIZE, int DEPTH>
struct Panel {
  static constexpr int PITCH = SIZE + 4, EACH = SIZE * DEPTH / THREADS;
  const float* from; // this thread's first number
  i64 i_stride, k_stride;
  int vectors; // that remain
  float held[EACH];

  // Number k of vector i is at matrix[i*i_stride + k*k_stride].
  INLINE Panel(const float* matrix, i64 i_stride, i64 k_stride, i64 left)
      : i_stride(i_stride), k_stride(k_stride), vectors(left < SIZE ? int(left) : SIZE) {
    from = matrix + i() * i_stride + k() * k_stride;
  }

  // Neighbouring threads read along a vector if it is contiguous, and otherwise across the vectors.
  INLINE bool along() const { return k_stride == 1; }
  INLINE int i() const { return along() ? threadIdx.x / DEPTH : threadIdx.x % SIZE; }
  INLINE int k() const { return along() ? threadIdx.x % DEPTH : threadIdx.x / SIZE; }

  // fetch reads the next panel, with zeros past the last vector and after `depth` numbers.
  INLINE void fetch(int depth) {
    constexpr int ALONG = THREADS / DEPTH, ACROSS = THREADS / SIZE; // vectors, or numbers, between this thread's
    const int count = i() >= vectors || k() >= depth ? 0 : along() ? (vectors - i() + ALONG - 1) / ALONG : (depth - k() + ACROSS - 1) / ACROSS;
    const i64 apart = along() ? ALONG * i_stride : ACROSS * k_stride;
    const float* next = from;
#pragma unroll
    for (int e = 0; e < EACH; e++, next += apart) held[e] = e < count ? *next : 0.f;
    from += DEPTH * k_stride;
  }

  INLINE void place(float* panel) const {
    const int apart = along() ? THREADS / DEPTH : THREADS / SIZE * PITCH;
#pragma unroll
    for (int e = 0; e < EACH; e++) panel[k() * PITCH + i() + e * apart] = held[e];
  }
};

// Operands describes c[i][j] = sum over k of a[i*a_row + k*a_step] b[j*b_col + k*b_step].
// Slice blockIdx.y takes `span` of the k and writes its own copy of c, and of
// a's row sums if those are wanted. With `add` it adds to what is there.
struct Operands {
  const float *a, *b;
  i64 a_row, a_step, b_col, b_step, rows, cols, depth, span;
  float *c, *sums;
  i64 c_copy, sums_copy;
  bool add;
};

// A block computes ROWS x COLS of c, and a thread QUADS squares of 4 x 4, one above another.
template <int ROWS, int COLS, int DEPTH, int QUADS>
INLINE void product(const Operands& p, const Stages& stages) {
  using A = Panel<ROWS, DEPTH>;
  using B = Panel<COLS, DEPTH>;
  constexpr int EDGE = 4 * QUADS, BUFFER = DEPTH * (A::PITCH + B::PITCH);
  static_assert(ROWS / EDGE * (COLS / 4) == THREADS, "the threads must cover the block");
  const unsigned down = (p.rows + ROWS - 1) / ROWS;
  const i64 row0 = i64(blockIdx.x % down) * ROWS, col0 = i64(blockIdx.x / down) * COLS, k0 = blockIdx.y * p.span;
  const int y = threadIdx.x / (COLS / 4) * 4, x = threadIdx.x % (COLS / 4) * 4;
  const bool summing = p.sums && col0 == 0 && threadIdx.x < ROWS;

  A a(p.a + row0 * p.a_row + k0 * p.a_step, p.a_row, p.a_step, p.rows - row0);
  B b(p.b + col0 * p.b_col + k0 * p.b_step, p.b_col, p.b_step, p.cols - col0);
  float z[EDGE][4] = {}, sum = 0.f;
  int left = p.depth - k0 < p.span ? p.depth - k0 : p.span;
  a.fetch(left), b.fetch(left);
  for (int buffer = 0; left > 0; left -= DEPTH, buffer = BUFFER - buffer) {
    float *as = shared + buffer, *bs = as + DEPTH * A::PITCH;
    a.place(as), b.place(bs);
    __syncthreads(); // one is enough, since the next panels go to the other buffer
    a.fetch(left - DEPTH), b.fetch(left - DEPTH);
    if (summing)
#pragma unroll 8
      for (int k = 0; k < DEPTH; k++) sum += as[k * A::PITCH + threadIdx.x];
    if (COLS == 32 && p.cols == 0) continue; // the tall shape also serves for row sums alone
#pragma unroll 8
    for (int k = 0; k < DEPTH; k++) {
      float u[EDGE], v[4];
      load4(v, bs + k * B::PITCH + x);
#pragma unroll
      for (int q = 0; q < QUADS; q++) load4(u + 4 * q, as + k * A::PITCH + q * (ROWS / QUADS) + y);
#pragma unroll
      for (int i = 0; i < EDGE; i++)
#pragma unroll
        for (int j = 0; j < 4; j++) z[i][j] += u[i] * v[j];
    }
  }

  if (summing && row0 + threadIdx.x < p.rows) {
    float* to = p.sums + blockIdx.y * p.sums_copy + row0 + threadIdx.x;
    *to = p.add ? *to + sum : sum;
  }
  float* c = p.c + blockIdx.y * p.c_copy;
  const i64 col = col0 + x;
  const Quad quad(col, p.cols);
#pragma unroll
  for (int i = 0; i < EDGE; i++) {
    const i64 row = row0 + i / 4 * (ROWS / QUADS) + y + i % 4, at = row * p.cols + col;
    if (row >= p.rows || col >= p.cols) continue;
    if (p.add) quad.add(z[i], c + at);
    stages.apply(z[i], quad, col, at);
    quad.store(c + at, z[i]);
  }
}

#define PRODUCT(name, ROWS, COLS, DEPTH, QUADS)                                                                       \
  KERNEL(THREADS, 2)                                                                                                  \
  name(const float* a, i64 a_row, i64 a_step, const float* b, i64 b_col, i64 b_step, i64 rows, i64 cols, i64 depth,   \
       i64 span, float* c, i64 c_copy, float* sums, i64 sums_copy, i64 add, const float* bias, const float* with,     \
       i64 f, double gain) {                                                                                          \
    product<ROWS, COLS, DEPTH, QUADS>(                                                                                \
        Operands{a, b, a_row, a_step, b_col, b_step, rows, cols, depth, span, c, sums, c_copy, sums_copy, add != 0}, \
        Stages{bias, with, int(f), float(gain)});                                                                     \
  }

// Each kernels.Shape in Go repeats these sizes.
PRODUCT(product_large, 128, 64, 8, 2)
PRODUCT(product_square, 64, 64, 16, 1)
PRODUCT(product_tall, 128, 32, 32, 1)
PRODUCT(product_flat, 32, 128, 32, 1)
