package graph

// Random numbers in training are a hash of the seed, the step, the row and a
// counter, in 32-bit arithmetic that wraps. So they need no state, and every
// backend, thread and rank draws the same bits.

// golden is 2^32 over the golden ratio, which spreads consecutive counters far apart.
const golden = 0x9e3779b9

// mix is a bijection in which every bit of x changes about half the bits of
// the result. The constants are those of Chris Wellons's lowbias32.
func mix(x uint32) uint32 {
	x = (x ^ x>>16) * 0x7feb352d
	x = (x ^ x>>15) * 0x846ca68b
	return x ^ x>>16
}

// SeedKey folds a Job's Seed into 32 bits.
func SeedKey(seed uint64) uint32 { return mix(mix(uint32(seed)+golden) ^ uint32(seed>>32)) }

// RowKey is the key of the random numbers for a row of the Data, in the step
// that follows so many updates: the first step is 0.
func RowKey(seedKey uint32, step int64, row int32) uint32 {
	return mix(mix(seedKey+golden*uint32(step)) ^ uint32(row))
}

// Draw returns a key's random number for a counter. It is an odd multiple of
// 2^-24, uniform between 0 and 1 and never either, and is computed without rounding.
func Draw(key, counter uint32) float32 {
	return float32(mix(key+golden*counter)>>8|1) / (1 << 24)
}
