"""Measures spamlogit beside its peers: `make quality` and `make bench`."""
