"""Quick estimators of the author and their network. They do not read the post's text."""
