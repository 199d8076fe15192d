"""Whole jobs: a study of classifiers with its verdict, and a study of embeddings."""
