// A graph.SparseLayer. One kernel computes every unit's input and marks the few that are awake. The others visit only
// the marked pairs of a row and a unit, always in order, and compute each pair again.

constexpr float SILENCE = 9; // graph.Silence

// Marks is a matrix of bits, whose lines are a multiple of four words long.
struct Marks {
  unsigned* words;
  i64 pitch;

  // The order in which threads set their bits cannot change the result.
  INLINE void set(i64 line, i64 bit) const { atomicOr(words + line * pitch + (bit >> 5), 1u << (bit & 31)); }

  // each visits the set bits of a line in order, with the whole warp, whose lanes search 128 bits each.
  template <class Visit>
  INLINE void each(i64 line, Visit visit) const {
    const unsigned* start = words + line * pitch;
    ROLLED for (i64 first = 0; first < pitch; first += 4 * WARP) {
      const i64 own = first + 4 * lane();
      const uint4 bits = own < pitch ? *reinterpret_cast<const uint4*>(start + own) : uint4{};
      unsigned finders = __ballot_sync(ALL_LANES, bits.x | bits.y | bits.z | bits.w);
      ROLLED for (; finders; finders &= finders - 1) {
        const i64 quad = first + 4 * (__ffs(finders) - 1);
        ROLLED for (i64 word = quad; word < quad + 4; word++)
          ROLLED for (unsigned left = start[word]; left; left &= left - 1) visit(32 * word + __ffs(left) - 1);
      }
    }
  }
};

// sparse_mark gives a block 128 rows and 128 units. Both sets of marks start as zeros; by_unit may be null.
KERNEL(THREADS, 1)
sparse_mark(LAYER_PARAMETERS, const float* s, i64 rows, unsigned* by_row, i64 row_pitch, unsigned* by_unit,
            i64 unit_pitch) {
  using S = Window<0, 128, 32>;
  using W = Window<S::END, 128, 32>;
  const Layer layer = LAYER;
  const unsigned tiles = (rows + 127) >> 7;
  const i64 row0 = i64(blockIdx.x % tiles) * 128, unit0 = i64(blockIdx.x / tiles) * 128;
  float z[8][8];
  start_at_bias(z, layer, unit0);
  ROLLED for (int col0 = 0; col0 < layer.inputs; col0 += 32) {
    S::fill(s, rows, layer.inputs, row0, col0);
    W::fill(layer.weight, layer.units, layer.inputs, unit0, col0);
    __syncthreads(); // the rows and weights are in place
    accumulate(z, S::rows<8>(down(), 16), W::rows<8>(across(), 16), 0, min(32, layer.inputs - col0));
    __syncthreads(); // nothing reads them any more
  }
  // Hard tanh is flat below -1. A NaN counts as awake, so that it reaches the output.
  const float threshold = (layer.f == TANH ? -SILENCE : -1.f) / layer.gain;
  unsigned awake[2] = {};
#pragma unroll
  for (int cell = 0; cell < 64; cell++)
    if (!(z[cell / 8][cell % 8] <= threshold)) awake[cell / 32] |= 1u << cell % 32;
  ROLLED for (u64 left = awake[0] | u64(awake[1]) << 32; left; left &= left - 1) {
    const int cell = __ffsll(left) - 1;
    const i64 row = row0 + down() + 16 * (cell >> 3), unit = unit0 + across() + 16 * (cell & 7);
    if (row >= rows || unit >= layer.units) continue;
    Marks{by_row, row_pitch}.set(row, unit);
    if (by_unit) Marks{by_unit, unit_pitch}.set(unit, row);
  }
}

// warp_dot returns an inner product to a whole warp.
INLINE float warp_dot(const float* a, const float* b, int n) {
  float sum = 0.f;
  ROLLED for (int j = lane(); j < n; j += WARP) sum += a[j] * b[j];
  return warp_sum(sum);
}

// warp_add adds a multiple of one vector to another. A lane always has the same numbers, so calls need no barrier.
INLINE void warp_add(float* to, float times, const float* from, int n) {
  ROLLED for (int j = lane(); j < n; j += WARP) to[j] += times * from[j];
}

// Pair is one unit on one row: its centred output a, and the gradient dz of its input if there is a dy.
struct Pair {
  const float *weight, *next;
  float a, dz;

  INLINE Pair(const Layer& layer, i64 unit, const float* s, const float* dy)
      : weight(layer.weight + unit * layer.inputs), next(layer.next + unit * layer.outputs) {
    const float x = layer.gain * (warp_dot(weight, s, layer.inputs) + layer.bias[unit]);
    float slope;
    if (layer.f == TANH) {
      a = x <= -SILENCE ? 0.f : 2.f / (1.f + expf(-2.f * x)); // tanh(x) + 1, without the cancellation
      slope = a * (2.f - a);
    } else {
      a = x <= -1.f ? 0.f : x >= 1.f ? 2.f : x + 1.f;
      slope = a <= 0.f || a >= 2.f ? 0.f : 1.f;
    }
    dz = dy ? warp_dot(next, dy, layer.outputs) * layer.gain * slope : 0.f;
  }
};

// sparse_rows gives each warp a row. Without a dy, it writes y to out and counts the pairs. With one, it writes ds.
KERNEL(THREADS, 4)
sparse_rows(LAYER_PARAMETERS, const float* s, const float* dy, i64 rows, unsigned* by_row, i64 row_pitch, float* out,
            u64* pairs) {
  const Layer layer = LAYER;
  const int width = dy ? layer.inputs : layer.outputs;
  u64 count = 0;
  ROLLED for (i64 row = grid_warp(); row < rows; row += grid_warps()) {
    float* to = out + row * width;
    ROLLED for (int j = lane(); j < width; j += WARP) to[j] = 0.f;
    Marks{by_row, row_pitch}.each(row, [&](i64 unit) {
      const Pair pair(layer, unit, s + row * inputs, dy ? dy + row * outputs : nullptr);
      warp_add(to, dy ? pair.dz : pair.a, dy ? pair.weight : pair.next, width);
      count++;
    });
  }
  if (!dy && lane() == 0) atomicAdd(pairs, count);
}

// sparse_units gives each warp a unit, and adds its rows' terms to its gradients.
KERNEL(THREADS, 4)
sparse_units(LAYER_PARAMETERS, const float* s, const float* dy, unsigned* by_unit, i64 unit_pitch, float* dw, float* db,
             float* dv) {
  const Layer layer = LAYER;
  ROLLED for (i64 unit = grid_warp(); unit < units; unit += grid_warps())
    Marks{by_unit, unit_pitch}.each(unit, [&](i64 row) {
      const Pair pair(layer, unit, s + row * inputs, dy + row * outputs);
      warp_add(dw + unit * inputs, pair.dz, s + row * inputs, layer.inputs);
      warp_add(dv + unit * outputs, pair.a, dy + row * outputs, layer.outputs);
      if (lane() == 0) db[unit] += pair.dz;
    });
}

// sparse_update gives each warp a unit. Unless all of the unit's gradient is zero, it applies the optimiser and
// clears the gradient for the next step. Its last arguments are the indices of the layer's three Params.
KERNEL(THREADS, 4)
sparse_update(UPDATE_PARAMETERS, i64 units, i64 inputs, i64 outputs, i64 weight, i64 bias, i64 next) {
  const int param[3] = {int(weight), int(bias), int(next)}, width[3] = {int(inputs), 1, int(outputs)};
  float* const gradient[3] = {segments[weight].gradient, segments[bias].gradient, segments[next].gradient};
  ROLLED for (i64 unit = grid_warp(); unit < units; unit += grid_warps()) {
    bool moves = false;
#pragma unroll
    for (int p = 0; p < 3; p++)
      ROLLED for (int j = lane(); j < width[p]; j += WARP) moves |= gradient[p][unit * width[p] + j] != 0.f;
    if (!__ballot_sync(ALL_LANES, moves)) continue;
#pragma unroll
    for (int p = 0; p < 3; p++) {
      const Coefficients c = schedule[cursor->current * params + param[p]];
      ROLLED for (int j = lane(); j < width[p]; j += WARP) {
        const i64 own = unit * width[p] + j, at = segments[param[p]].offset + own;
        optimise(c, method, gradient[p][own], weights[at], first[at], second[at]);
        gradient[p][own] = 0.f;
      }
    }
  }
}
