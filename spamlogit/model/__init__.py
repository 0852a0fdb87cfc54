"""A trained filter, and its file."""
