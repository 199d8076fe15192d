"""A saved model on new posts: predictions, thresholds, explanations, and its export."""
