package infer

import "math"

// firstLargest returns the index of the largest score; of equals, the first.
func firstLargest(scores []float32) (best int) {
	for i, score := range scores {
		if score > scores[best] {
			best = i
		}
	}
	return best
}

// softmax writes probabilities in proportion to exp(score). It takes off the largest score, so that none overflows.
func softmax(p, scores []float32) {
	largest := float64(scores[firstLargest(scores)])
	for i, score := range scores {
		p[i] = float32(math.Exp(float64(score) - largest))
	}
	normalise(p)
}

// shares writes probabilities for outputs that were trained towards 1 at the row's class and towards off
// elsewhere. Under squared error, such an output's way from off to 1 estimates the probability of its class.
func shares(p, outputs []float32, off float32) {
	// In float32 a saturated tanh is exactly -1, so it says only that the share is below about this.
	const least = 0x1p-25
	for i, y := range outputs {
		p[i] = max((y-off)/(1-off), least)
	}
	normalise(p)
}

func normalise(p []float32) {
	sum := 0.0
	for _, v := range p {
		sum += float64(v)
	}
	for i, v := range p {
		p[i] = float32(float64(v) / sum)
	}
}
