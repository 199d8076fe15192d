"""Paper A's classifier: a way to read the text, times a way to read the author."""
