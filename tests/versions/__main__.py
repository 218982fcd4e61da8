"""Record the outputs of every version that has been raised: `python -m tests.versions`."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.versions import recorded

for name, produce in recorded.OUTPUTS.items():
    with TemporaryDirectory() as folder:
        outputs = produce(Path(folder))
    if change := recorded.undeclared_change(name, outputs):
        sys.exit(change)
    before = recorded.read(name)
    # Under one version, what was recorded stays, so that small changes cannot add up unseen.
    kept = before["outputs"] if before["version"] == recorded.version_of(name) else {}
    recorded.write(name, {case: kept.get(case, one) for case, one in outputs.items()})
