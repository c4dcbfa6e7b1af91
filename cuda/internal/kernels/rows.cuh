// Where a batch's rows come from, and what their loss is.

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
// If it `differentiates`, it writes to g the gradient of the mean over `total` rows.
INLINE float row_loss(int loss, const float* y, const float* t, float* g, bool differentiates, int width, float total) {
  float sum = 0.f;
  if (loss == SQUARED_ERROR) {
    const float slope = 2.f / (total * width);
    ROLLED for (int j = lane(); j < width; j += WARP) {
      const float d = y[j] - t[j];
      sum += d * d;
      if (differentiates) g[j] = slope * d;
    }
    return warp_sum(sum) / width;
  }
  float top = y[0], dot = 0.f;
  ROLLED for (int j = lane(); j < width; j += WARP) top = fmaxf(top, y[j]), dot += t[j] * y[j];
  top = warp_max(top), dot = warp_sum(dot);
  ROLLED for (int j = lane(); j < width; j += WARP) sum += expf(y[j] - top);
  sum = warp_sum(sum);
  if (differentiates)
    ROLLED for (int j = lane(); j < width; j += WARP) g[j] = (expf(y[j] - top) / sum - t[j]) / total;
  return top - dot + logf(sum);
}

// row_choice returns, to a whole warp, the index of the first largest output.
INLINE int row_choice(const float* y, int width) {
  float top = y[0];
  int best = 0;
  ROLLED for (int j = lane(); j < width; j += WARP)
    if (y[j] > top) top = y[j], best = j;
#pragma unroll
  for (int lanes = WARP / 2; lanes > 0; lanes /= 2) {
    const float other = __shfl_xor_sync(ALL_LANES, top, lanes);
    const int at = __shfl_xor_sync(ALL_LANES, best, lanes);
    if (other > top || (other == top && at < best)) top = other, best = at;
  }
  return best;
}

// Cursor is kernels.Cursor in Go: the step that a replayed graph has reached. A step's first kernel
// copies next to current and its update advances next, so no kernel reads what it writes.
struct Cursor {
  int next, current;
  unsigned updates;
};

// Feed is the data, the order in which to take its rows, and what a Program may ask about the step.
struct Feed {
  const float *x, *targets;
  const int* labels;
  const float* row_weights;
  float off;
  const int* order; // null for 0, 1, 2, ...
  i64 inputs, outputs;
  float total; // rows in the whole batch
  unsigned seed, updates;
  bool training;

  // seek moves to the batch of the cursor's step. Only training has a cursor.
  INLINE Feed& seek(Cursor* cursor, i64 batch) {
    if (!cursor) return *this;
    const int step = cursor->next;
    if (blockIdx.x == 0 && threadIdx.x == 0) cursor->current = step;
    order += step * batch;
    updates = cursor->updates + step;
    training = true;
    return *this;
  }

  // row returns the index in the data of the i-th row.
  INLINE i64 row(i64 i) const { return order ? order[i] : i; }

  // cell returns a column of the i-th row: its inputs come first, then its targets.
  INLINE float cell(i64 i, i64 col) const {
    const i64 at = row(i);
    if (col < inputs) return x[at * inputs + col];
    if (targets) return targets[at * outputs + col - inputs];
    return labels[at] == col - inputs ? 1.f : off;
  }

  // correct tells a whole warp whether the i-th row's outputs y choose its label.
  INLINE bool correct(i64 i, const float* y) const { return row_choice(y, outputs) == labels[row(i)]; }
};

// The first parameters of a kernel that works on a batch's rows, and the Feed that they make.
#define FEED_PARAMETERS                                                                                            \
  const float *x, const float *targets, const int *labels, const float *row_weights, double off, const int *order, \
      Cursor *cursor, i64 batch, i64 inputs, i64 outputs, i64 rows, i64 total, i64 seed
#define FEED \
  Feed{x, targets, labels, row_weights, float(off), order, inputs, outputs, float(total), unsigned(seed)}.seek(cursor, batch)

// Tally is one warp's share of a score. No other warp adds to it.
struct Tally {
  double loss, correct;
};

// record adds a warp's share to its tally. The addition is atomic only so that
// the warp need not wait for a load.
INLINE void record(Tally* tallies, Tally share) {
  if (lane() != 0) return;
  Tally* tally = tallies + (blockIdx.x * blockDim.x + threadIdx.x) / WARP;
  if (share.loss != 0) atomicAdd(&tally->loss, share.loss);
  if (share.correct != 0) atomicAdd(&tally->correct, share.correct);
}
