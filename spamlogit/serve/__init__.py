"""The server: one `Service`, and a thin transport each for HTTP and spamd."""
