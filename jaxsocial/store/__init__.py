"""The workdir, the cache, and every stored format."""
