"""Labelled messages to a model."""
