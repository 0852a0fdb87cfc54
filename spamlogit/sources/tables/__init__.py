"""Tables: `detect` chooses a reader, and every reader yields `Rows`."""
