"""The job of `embed`, which runs the experiments of paper B."""
