"""Results as tables, pictures and machine formats."""
