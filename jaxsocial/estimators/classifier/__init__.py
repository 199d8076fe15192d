"""Paper A's classifier: any encoding of the text, joined with any of the author."""
