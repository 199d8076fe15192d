"""Converts the files that platforms and publishers ship into corpus folders."""
