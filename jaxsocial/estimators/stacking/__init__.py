"""Quick models with out-of-fold predictions, and their pool with slower ones."""
