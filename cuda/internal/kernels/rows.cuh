// Where a batch's rows come from, and what their loss is.

// Cursor is the step that a replayed graph has reached. A step's first kernel
// copies next to current and its last advances next, so neither reads what it writes.
struct Cursor {
  int next, current;
};

// Feed is the data and the order in which to take its rows.
struct Feed {
  const float *x, *targets;
  const int* labels;
  float off;
  const int* order; // null for 0, 1, 2, ...
  i64 inputs, outputs;

  // seek moves to the batch of the cursor's step, if there is a cursor.
  INLINE void seek(Cursor* cursor, i64 batch) {
    if (!cursor) return;
    const int step = cursor->next;
    if (blockIdx.x == 0 && threadIdx.x == 0) cursor->current = step;
    order += step * batch;
  }

  // cell returns a column of the i-th row: its inputs come first, then its targets.
  INLINE float cell(i64 i, i64 col) const {
    const i64 row = order ? order[i] : i;
    if (col < inputs) return x[row * inputs + col];
    if (targets) return targets[row * outputs + col - inputs];
    return labels[row] == col - inputs ? 1.f : off;
  }
};

// Tally is one warp's share of a score. No other warp adds to it.
struct Tally {
  double loss, correct;
};

constexpr unsigned ALL_LANES = 0xffffffffu;

INLINE float warp_sum(float v) {
#pragma unroll
  for (int lanes = WARP / 2; lanes > 0; lanes /= 2) v += __shfl_xor_sync(ALL_LANES, v, lanes);
  return v;
}

INLINE float warp_max(float v) {
#pragma unroll
  for (int lanes = WARP / 2; lanes > 0; lanes /= 2) v = fmaxf(v, __shfl_xor_sync(ALL_LANES, v, lanes));
  return v;
}

// row_loss returns, to a whole warp, the loss of outputs y against targets t.
// Unless g is null it writes there the gradient times scale.
INLINE float row_loss(int loss, const float* y, const float* t, float* g, int width, float scale) {
  const int lane = threadIdx.x % WARP;
  float sum = 0.f;
  if (loss == SQUARED_ERROR) {
    const float slope = 2.f * scale / width;
    ROLLED for (int j = lane; j < width; j += WARP) {
      const float d = y[j] - t[j];
      sum += d * d;
      if (g) g[j] = slope * d;
    }
    return warp_sum(sum) / width;
  }
  float top = y[0], dot = 0.f;
  ROLLED for (int j = lane; j < width; j += WARP) top = fmaxf(top, y[j]), dot += t[j] * y[j];
  top = warp_max(top), dot = warp_sum(dot);
  ROLLED for (int j = lane; j < width; j += WARP) sum += expf(y[j] - top);
  sum = warp_sum(sum);
  if (g)
    ROLLED for (int j = lane; j < width; j += WARP) g[j] = scale * (expf(y[j] - top) / sum - t[j]);
  return top - dot + logf(sum);
}

// row_choice returns, to a whole warp, the index of the first largest output.
INLINE int row_choice(const float* y, int width) {
  float top = y[0];
  int best = 0;
  ROLLED for (int j = threadIdx.x % WARP; j < width; j += WARP)
    if (y[j] > top) top = y[j], best = j;
#pragma unroll
  for (int lanes = WARP / 2; lanes > 0; lanes /= 2) {
    const float other = __shfl_xor_sync(ALL_LANES, top, lanes);
    const int at = __shfl_xor_sync(ALL_LANES, best, lanes);
    if (other > top || (other == top && at < best)) top = other, best = at;
  }
  return best;
}

// record adds a warp's share to its tally. The addition is atomic only so that
// the warp need not wait for a load.
INLINE void record(Tally* tallies, Tally share) {
  if (threadIdx.x % WARP != 0) return;
  Tally* tally = tallies + (blockIdx.x * blockDim.x + threadIdx.x) / WARP;
  if (share.loss != 0) atomicAdd(&tally->loss, share.loss);
  if (share.correct != 0) atomicAdd(&tally->correct, share.correct);
}
