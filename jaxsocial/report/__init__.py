"""Presents a job's results: tables, figures, the verdict's wording and the HTML report."""
