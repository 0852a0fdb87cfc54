"""Files, folders and pipes in; messages with their source out."""
