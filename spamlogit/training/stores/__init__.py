"""The places where blocks of features are kept: this machine, or a Dask cluster."""
