// Package infer serves a saved classifier, with its preprocessing, one row at a time.
//
//	m, err := infer.Load("iris.safetensors")
//	p := make([]float32, len(m.Classes()))
//	err = m.Probabilities(p, []float32{5.1, 3.5, 1.4, 0.2})
//
// It opens dense networks and constructed models, and gives the classes that orient predict gives.
// It imports nothing of training, so a program that uses only this package is small.
//
// # Probabilities
//
// They sum to 1, and the first largest is that of the predicted class.
//
//   - A network with linear outputs, as cross-entropy trains, gives their softmax.
//   - A network with tanh outputs y, as squared error trains towards +1 and -1, gives (1 + y) / 2, scaled to
//     sum to 1. Sigmoid outputs are scaled as they are.
//   - A constructed model gives the softmax of each class's greatest d . s, where d is a cluster's code as +1
//     and -1, and s is tanh of the planes' values at the row. Nothing fitted these: they order rows
//     from doubtful to sure, and are not frequencies.
package infer
