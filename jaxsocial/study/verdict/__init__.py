"""Whether the network helps: the test, the control, the caveats and the further analyses."""
