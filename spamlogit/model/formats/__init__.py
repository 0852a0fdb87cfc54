"""Every model format that this release reads. `train` writes the newest."""

from spamlogit.model.formats import v1, v2

FORMATS = {known.number: known for known in [v1.FORMAT, v2.FORMAT]}
NEWEST = FORMATS[max(FORMATS)]
