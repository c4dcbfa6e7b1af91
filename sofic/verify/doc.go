// Package verify checks a sofic analysis, or a reduction, from its JSON alone.
//
// For an analysis it rebuilds the solution space from the network stored in the file, works out
// every figure of every layer again, and checks each certificate against the rebuilt shifts.
// For a reduction it takes only the two networks and the domain, and decides the claim afresh.
//
// From package sofic it takes only the types of the file, the budget and the wording of reasons:
// its graph algorithms, its bounds, its arithmetic and its reading of the network are its own.
package verify
