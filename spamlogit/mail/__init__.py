"""One raw mail: its parts, the text that each model format makes of it, and our headers on it."""
