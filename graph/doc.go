// Package graph takes a model from a gorgonia graph to a running step:
//
//	Model -> gorgonia.ExprGraph -> gorgonia.Grad -> Plan -> Backend
//
// A [Model] states its forward pass once, with this package's ops or any of
// gorgonia's. Its backward pass is whatever gorgonia.Grad derives. [Lower]
// walks both into a [Plan], which the cpu and cuda backends run. The [Tape]
// backend runs the graph itself on gorgonia's tape machine, so it also trains
// models that hold ops no Plan has.
package graph
