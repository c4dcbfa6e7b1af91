// Package cellular turns the one-dimensional multilayer cellular networks of
// C.-H. Chang, "Deep and Shallow Architecture of Multilayer Neural Networks"
// (IEEE TNNLS 26(10), 2015), into sofic shifts, and removes their needless layers.
//
// Cell i of a layer has a state x and an output y = f(x), where f is hard tanh:
//
//	dx/dt = -x + z + a y + sum over l of weights[l] u[i+l]
//
// Here u is the layer's own output in layer 1, and that of the layer below
// elsewhere. In a mosaic solution every cell rests with |x| > 1, which is to say
//
//	y (z + a y + sum over l of weights[l] u[i+l]) > 1,  y = -1 or +1.
//
// A [Network] is a [sofic.System] whose solution space is all such solutions on
// the bi-infinite line. Its numbers are exact decimals.
package cellular
