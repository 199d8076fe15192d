"""Classify short posts with their authors' social network.

The commands and their stored formats are the public interface. Every submodule is internal.
"""

__version__ = "0.1.0"
__all__ = ["__version__"]
