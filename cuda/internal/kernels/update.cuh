// The last kernel of a step: it adds the copies of the gradient and applies the optimiser.

// Segment is kernels.Segment in Go, which describes the fields.
struct Segment {
  i64 first_block, offset, size;
  float* gradient;
  i64 stride, copies, slices;
};

// Coefficients is graph.Coefficients.
struct Coefficients {
  float keep, step, beta1, beta2, epsilon;
};

// optimise takes one weight's step. One with no momentum does not move, so padding stays zero even if epsilon is 0.
INLINE void optimise(const Coefficients& c, int method, float g, float& w, float& m, float& v) {
  if (method == ADAM) {
    m = c.beta1 * m + (1.f - c.beta1) * g;
    v = c.beta2 * v + (1.f - c.beta2) * g * g;
    w = c.keep * w - (m == 0.f ? 0.f : c.step * m / (sqrtf(v) + c.epsilon));
  } else {
    m = c.beta1 * m + g;
    w = c.keep * w - c.step * m;
  }
}

#define UPDATE_PARAMETERS                                                                            \
  const Segment *segments, i64 params, float *weights, float *first, float *second, i64 method, \
      const Coefficients *schedule, Cursor *cursor

// Without a cursor, update only leaves the total in the first copy.
KERNEL(THREADS, 4)
update(UPDATE_PARAMETERS) {
  const int step = cursor ? cursor->current : 0;
  if (cursor && blockIdx.x == 0 && threadIdx.x == 0) cursor->next = step + 1;
  int param = 0;
  for (int p = 1; p < params; p++) param += segments[p].first_block <= blockIdx.x;
  const Segment s = segments[param];
  const int lanes = THREADS / int(s.slices), slice = threadIdx.x / lanes;
  const i64 at = 4 * ((blockIdx.x - s.first_block) * lanes + threadIdx.x % lanes);
  const bool inside = at < s.size, updates = inside && slice == 0 && cursor;
  const Quad quad(0, 4);

  float g[4] = {}, w[4] = {}, m[4] = {}, v[4] = {};
  Coefficients c{};
  if (updates) { // these loads are under way while the copies are added
    c = schedule[step * params + param];
    load4(w, weights + s.offset + at), load4(m, first + s.offset + at);
    if (method == ADAM) load4(v, second + s.offset + at);
  }
  if (inside)
#pragma unroll 4
    for (i64 copy = slice; copy < s.copies; copy += s.slices) quad.add(g, s.gradient + copy * s.stride + at);
  if (s.slices > 1) {
    store4(shared + 4 * threadIdx.x, g);
    __syncthreads(); // every slice has its sum
    if (slice == 0)
      for (int other = 1; other < s.slices; other++) quad.add(g, shared + 4 * (other * lanes + threadIdx.x));
  }
  if (inside && slice == 0 && !cursor) store4(s.gradient + at, g);
  if (!updates) return;

#pragma unroll
  for (int i = 0; i < 4; i++) optimise(c, method, g[i], w[i], m[i], v[i]);
  store4(weights + s.offset + at, w), store4(first + s.offset + at, m);
  if (method == ADAM) store4(second + s.offset + at, v);
}
