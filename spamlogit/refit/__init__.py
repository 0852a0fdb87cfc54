"""Trains a model again from what a journal knows, and decides whether it may take over."""
