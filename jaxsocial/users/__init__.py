"""Ways to give each user a vector, one to a file, and the table that names them."""
