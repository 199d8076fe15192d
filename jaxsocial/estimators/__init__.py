"""What can be fitted on a split, and the table that names it."""
