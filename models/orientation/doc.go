// Package orientation writes down a classifier's weights from geometry.
//
// q planes leave each of m clusters on its own combination of sides: its
// orientation vector d in {-1,+1}^q, or code. The n-q-m-k network has a unit for
// each plane, a unit for each cluster that fires on that cluster's d alone, and
// a unit for each class that collects its clusters.
//
// [Exact] takes planes from a problem or its caller, or finds them by a
// [Method], and returns a [Model] that is checked on every training row and
// predicts by looking a code up. [Soft] writes the same layers unsaturated, as
// a start for training. docs/method.md has the mathematics.
package orientation
