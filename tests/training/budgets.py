"""Makes small data behave as large data does, in a process of its own."""

from pathlib import Path

MANY_BLOCKS = {"training.presence.MOST_CHARS": 6_000}
NO_ROOM = {
    "training.trainer.TEXT_BYTES_IN_MEMORY": 0,
    "training.stores.local.FEATURE_BYTES": 0,
    "training.stores.local.DERIVED_BYTES": 0,
    "solver.matrix.COLUMN_LIST_BYTES": 0,
}


def with_settings(settings):
    """An environment in which those constants have those values."""
    lines = (
        f"import spamlogit.{name.rpartition('.')[0]}; spamlogit.{name} = {value}\n"
        for name, value in settings.items()
    )
    Path("sitecustomize.py").write_text("".join(lines))
    return {"PYTHONPATH": "."}
