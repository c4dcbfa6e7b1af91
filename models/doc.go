// Package models holds dense networks, classifiers made of them, the measures
// of a classifier, and the file in which every kind of model is stored.
//
// Its sub-packages construct networks from geometry (orientation), train them
// (train) and make them mirror their input (autoencoder).
package models
