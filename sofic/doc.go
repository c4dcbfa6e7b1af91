// Package sofic computes exactly with sofic shifts, and decides which layers of
// a network are topologically conjugate.
//
// A [Graph] with labelled edges presents a [Shift]: the labels of its
// bi-infinite paths. A [Stack] is a graph whose edges carry one symbol for each
// of several tracks, and a [System] is anything that can present its layers as
// one. [Analyze] gives the invariants of each layer of a System and, for each
// pair of layers, a verdict with a [Certificate].
//
// Package cellular makes a System of a template and package trained of a dense
// network. Package verify checks an [Analysis], or a reduction, with code of its own.
//
// Many of these problems take exponential time or space. Every computation has
// a [Budget], and past it returns an error that wraps [ErrBudget].
//
// Terms and theorems are those of D. Lind and B. Marcus, An Introduction to
// Symbolic Dynamics and Coding.
package sofic
