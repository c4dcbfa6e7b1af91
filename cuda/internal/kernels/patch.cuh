// A thread's patch of a product of matrices in shared memory, which it reads four numbers at a time.
// A matrix's pitch is 4 times an odd number, so that eight neighbouring rows start in different banks.

// Rows is N rows of a matrix, which start `apart` floats from each other.
template <int N>
struct Rows {
  static constexpr int COUNT = N;
  int start, apart;

  // fetch reads numbers k to k + 3 of each vector.
  INLINE void fetch(float (&to)[N][4], int k) const {
#pragma unroll
    for (int i = 0; i < N; i++) load4(to[i], shared + start + i * apart + k);
  }
};

// Columns is one column of a matrix, or runs of four columns that start `apart` floats from each other.
template <int N>
struct Columns {
  static constexpr int COUNT = N;
  int start, pitch, apart;

  INLINE void fetch(float (&to)[N][4], int k) const {
#pragma unroll
    for (int d = 0; d < 4; d++) {
      float row[N];
      if (N == 1) row[0] = shared[start + (k + d) * pitch];
#pragma unroll
      for (int run = 0; run < N / 4; run++) load4(row + 4 * run, shared + start + (k + d) * pitch + run * apart);
#pragma unroll
      for (int i = 0; i < N; i++) to[i][d] = row[i];
    }
  }
};

// accumulate adds to sum[i][j] the terms from `from` to `to` of the inner product of a's vector i and b's vector j.
// It goes on to a multiple of 4, so the vectors must be padded with zeros.
template <int UNROLL = 1, class A, class B>
INLINE void accumulate(float (&sum)[A::COUNT][B::COUNT], A a, B b, int from, int to) {
#pragma unroll UNROLL
  for (int k = from; k < to; k += 4) {
    float left[A::COUNT][4], right[B::COUNT][4];
    a.fetch(left, k), b.fetch(right, k);
#pragma unroll
    for (int d = 0; d < 4; d++)
#pragma unroll
      for (int i = 0; i < A::COUNT; i++)
#pragma unroll
        for (int j = 0; j < B::COUNT; j++) sum[i][j] += left[i][d] * right[j][d];
  }
}
