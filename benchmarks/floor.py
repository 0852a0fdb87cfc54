"""The least that any typer command which uses NumPy can take."""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as spamlogit does

import numpy  # noqa: F401
import typer

typer.run(lambda: None)
