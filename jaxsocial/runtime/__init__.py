"""Devices, checkpoints, files and progress."""
