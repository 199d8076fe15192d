"""The studies that put both papers' claims to the test, and the tables that judge them."""
