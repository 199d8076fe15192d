"""The estimators, the models that they fit, and the table that names them."""
