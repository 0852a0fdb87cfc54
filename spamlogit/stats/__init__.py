"""Figures from labels and probabilities."""
