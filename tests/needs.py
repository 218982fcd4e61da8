"""What a test needs from the machine. Without it the test skips, except in CI, where it fails."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
DATA = ROOT.parent / "shared" / "data"


def missing(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def data(name):
    if not (DATA / name).exists():
        missing(f"needs the public data in ../shared/data/{name}")
    return DATA / name


def program(name):
    return shutil.which(name) or missing(f"needs {name} on PATH")
