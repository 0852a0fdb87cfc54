"""Every model format that this release reads. `train` writes the newest."""

from spamlogit.model.formats import v1

FORMATS = {known.number: known for known in [v1.FORMAT]}
NEWEST = FORMATS[max(FORMATS)]
