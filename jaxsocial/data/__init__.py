"""Reads or simulates a corpus, splits it and tokenises it."""
