"""One file for each thing that can be fitted, and the table that names them."""
