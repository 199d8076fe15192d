"""From a pile of unlabelled posts to a sheet to label, and from filled sheets to shares."""
