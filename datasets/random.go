package datasets

import (
	"math"
	"math/rand/v2"
)

// The independent uses of one seed.
const (
	trainStream = iota
	testStream
	centreStream
	rotationStream
	splitStream
	validationStream
)

// random gives the same numbers on every platform. It therefore uses only
// correctly rounded operations, and wraps each product that feeds a sum in
// float64(), which forbids the compiler to fuse the two.
type random struct{ rand.PCG }

// start moves to the sequence for one item of one stream.
func (r *random) start(seed uint64, stream, item int) {
	key := mix(mix(seed) + uint64(stream))
	r.Seed(mix(key+uint64(item)), mix(key^mix(uint64(item))))
}

// mix is the SplitMix64 step, which makes neighbouring seeds unrelated.
func mix(z uint64) uint64 {
	z += 0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// inSquare returns a uniform point of the square round the unit circle, and the square of its length.
func (r *random) inSquare() (u, v, s float64) {
	bits := r.Uint64()
	u = float64((float64(int32(bits)) + 0.5) / (1 << 31))
	v = float64((float64(int32(bits>>32)) + 0.5) / (1 << 31))
	return u, v, float64(u*u) + float64(v*v)
}

// normals fills z with standard normal numbers by the polar method, two from each point inside the circle.
func (r *random) normals(z []float64) {
	for i := 0; i < len(z); {
		u, v, s := r.inSquare()
		if s >= 1 {
			continue
		}
		f := math.Sqrt(-2 * logarithm(s) / s)
		z[i] = u * f
		if i+1 < len(z) {
			z[i+1] = v * f
		}
		i += 2
	}
}

// logarithm is ln x to ten digits, for normal positive x, from the series of atanh.
func logarithm(x float64) float64 {
	bits := math.Float64bits(x)
	exponent := int64(bits-math.Float64bits(math.Sqrt2/2)) >> 52
	m := math.Float64frombits(bits - uint64(exponent)<<52) // in [1/sqrt 2, sqrt 2)
	t := (m - 1) / (m + 1)
	t2, sum := t*t, 2.0/11
	for _, c := range [...]float64{2.0 / 9, 2.0 / 7, 2.0 / 5, 2.0 / 3, 2} {
		sum = c + float64(t2*sum)
	}
	return float64(t*sum) + float64(float64(exponent)*math.Ln2)
}

// inBall writes a uniform point of a ball: the first n coordinates of a uniform
// point on the sphere in n+2 dimensions. z is room for those n+2 numbers.
func (r *random) inBall(point, centre []float32, radius float64, z []float64) {
	if radius == 0 {
		copy(point, centre)
		return
	}
	r.normals(z)
	scale := radius / math.Sqrt(dot(z, z))
	for i, c := range centre {
		point[i] = float32(float64(c) + float64(scale*z[i]))
	}
}

// skipBalls moves past the numbers that inBall would use for so many points.
func (r *random) skipBalls(points int64, dim int) {
	for pairs := points * int64((dim+3)/2); pairs > 0; {
		_, _, s := r.inSquare()
		pairs -= int64(math.Float64bits(s-1) >> 63) // 1 inside the circle, with no branch to mispredict
	}
}

// rotation returns the rows of a uniformly random orthogonal matrix, by Gram-Schmidt.
func (r *random) rotation(n int) [][]float64 {
	axes := make([][]float64, n)
	for i := range axes {
		v := make([]float64, n)
		r.normals(v)
		for _, u := range axes[:i] {
			along := dot(u, v)
			for j := range v {
				v[j] -= float64(along * u[j])
			}
		}
		length := math.Sqrt(dot(v, v))
		for j := range v {
			v[j] /= length
		}
		axes[i] = v
	}
	return axes
}

func dot(a, b []float64) (sum float64) {
	for i := range a {
		sum += float64(a[i] * b[i])
	}
	return sum
}
