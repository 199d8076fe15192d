"""Quick estimators of the author and their network. They read no text of the post."""
