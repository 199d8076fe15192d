"""The Python interface. Keywords are the commands' flags, and JAX is imported at the first call."""
