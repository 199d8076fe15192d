"""Flags in, one pipeline call, tables out."""
