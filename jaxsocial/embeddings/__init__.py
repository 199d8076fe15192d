"""Word and user vectors that are learned or read before a classifier trains."""
