// Package verify checks a sofic analysis from its JSON alone.
//
// It rebuilds the solution space from the network stored in the file, works out
// every figure of every layer again, and checks each certificate against the
// rebuilt shifts. It searches for nothing. From package sofic it takes only the
// types of the file, the budget and the wording of reasons: its graph
// algorithms, its arithmetic and its reading of the network are its own.
package verify
