// Package trained joins trained networks to sofic shifts.
//
// [Slide] reads a dense hard-tanh classifier as a sliding block code, so that
// each of its layers is a sofic shift. [Learn] trains the templates of a
// cellular network by backpropagation, as gorgonia graphs.
package trained
