// Package train holds the one training loop: seeded shuffling, cosine decay,
// validation and early stopping, checkpoints, and ranks that share each batch.
//
// [Classifier] trains a classifier on a dataset; [Run] trains any graph.Model.
// Start from [FromRandom] or [FromWeights] for their Options.
package train
