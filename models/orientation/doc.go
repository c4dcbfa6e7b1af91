// Package orientation writes down a classifier's weights from geometry.
//
// q planes leave each of m clusters on its own combination of sides: its
// orientation vector d in {-1,+1}^q. The n-q-m-k network has a unit for each
// plane, a unit for each cluster that fires on that cluster's d alone, and a
// unit for each class that collects its clusters.
package orientation
