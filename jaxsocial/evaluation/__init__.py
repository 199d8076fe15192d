"""Metrics and significance: arrays in, numbers out."""
