"""L2-regularised logistic regression on a sparse matrix. Nothing here knows of text."""
