"""From the files that platforms and publishers ship to a corpus folder."""
