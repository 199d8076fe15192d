"""Batches, the update step, early stopping and the sweep over seeds."""
