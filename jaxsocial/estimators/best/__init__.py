"""`best`: plans candidates from the table of estimators, fits them, and pools the useful ones."""
