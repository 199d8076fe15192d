"""Stacking: cross-validation folds, the stacker, the members of each rung, and the rungs."""
