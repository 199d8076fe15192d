"""From files or the simulator to a corpus and its tokens."""
