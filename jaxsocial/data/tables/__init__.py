"""Tables as people save them, row by row."""
