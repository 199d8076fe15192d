"""Flags in, one call, tables out."""
