"""Whole jobs, and what they leave in a workdir."""
