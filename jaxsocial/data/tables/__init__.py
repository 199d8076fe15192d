"""Reads users' tables row by row, in the formats that people save them in."""
