"""Text to features, and features to scores."""
