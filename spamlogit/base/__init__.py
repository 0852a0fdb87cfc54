"""Plumbing that knows nothing of the pipeline."""
