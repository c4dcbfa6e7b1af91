// Package trained joins trained networks to sofic shifts.
//
// [Slide] reads a dense classifier of hard tanh or ReLU units as a sliding block code, so that
// each of its layers is a sofic shift. [Reduce] makes such a classifier shallower, and proves where the
// two agree. [Learn] trains the templates of a cellular network by backpropagation, as gorgonia graphs.
package trained
