"""How good a model, or a way of training one, is."""
