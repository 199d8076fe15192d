"""The commands. Each parses its flags, makes one call, and prints the result."""
