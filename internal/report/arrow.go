package report

import (
	"fmt"
	"math"
	"math/cmplx"
)

// An arrow is the cubic Bézier curve a, b, c, d with a head at d.
type arrow struct {
	a, b, c, d complex128
	text       string
}

// arc is the k-th arrow between two states. It bends to its left, clear of those
// coming back, and inward if it skips states, the more the closer it runs to the rim.
func arc(from, to complex128, skips bool, k float64, text string) arrow {
	bend := unit(to-from) * complex(0, -26-40*k)
	if skips {
		middle := (from + to) / complex(2*cmplx.Abs(from), 0)
		bend -= middle * complex((100+40*k)*cmplx.Abs(middle), 0)
	}
	b, c := from+(to-from)/3+bend*2/3, to-(to-from)/3+bend*2/3
	return arrow{from + unit(b-from)*stateRadius, b, c, to + unit(c-to)*stateRadius, text}
}

// loop is the k-th arrow from a state to itself, round the earlier ones.
func loop(centre, outward complex128, k float64, text string) arrow {
	turn, length := cmplx.Rect(1, 0.5+0.12*k), complex(78+50*k, 0)
	leave, enter := outward/turn, outward*turn
	return arrow{centre + leave*stateRadius, centre + leave*length, centre + enter*length, centre + enter*stateRadius, text}
}

func (r arrow) at(along float64) complex128 {
	s, t := complex(1-along, 0), complex(along, 0)
	return s*s*s*r.a + 3*s*s*t*r.b + 3*s*t*t*r.c + t*t*t*r.d
}

// around is the nine small squares nearest to z.
func around(z complex128) (squares [9]complex128) {
	const side = 7
	for i := range squares {
		squares[i] = complex(math.Round(real(z)/side)+float64(i%3-1), math.Round(imag(z)/side)+float64(i/3-1))
	}
	return squares
}

// marks draws the arrows, each with its text where the fewest other arrows and texts are.
func marks(arrows []arrow) (drawn []mark) {
	const steps, textWeight = 100, 5
	crowd, last := map[complex128]int{}, map[complex128]int{}
	for i, r := range arrows {
		for step := range steps {
			for _, square := range around(r.at(float64(step) / steps)) {
				if last[square] != i+1 { // an arrow counts once in a square
					crowd[square], last[square] = crowd[square]+1, i+1
				}
			}
		}
	}
	for _, r := range arrows {
		best, least := r.at(0.5), math.Inf(1)
		for step := 15; step <= 80; step++ {
			along := float64(step) / steps
			cost := math.Abs(along - 0.5)
			for _, square := range around(r.at(along)) {
				cost += float64(crowd[square])
			}
			if cost < least {
				best, least = r.at(along), cost
			}
		}
		for _, square := range around(best) {
			crowd[square] += textWeight
		}
		m, back := textAt(best, r.text), unit(r.c-r.d)
		m.Curve = fmt.Sprintf("M%s C%s %s %s", xy(r.a), xy(r.b), xy(r.c), xy(r.d+6*back))
		m.Head = fmt.Sprintf("M%s L%s %sZ", xy(r.d), xy(r.d+back*(9+3.5i)), xy(r.d+back*(9-3.5i)))
		drawn = append(drawn, m)
	}
	return drawn
}
