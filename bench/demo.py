"""How long `make demo` takes in a fresh clone, with an empty home. uv's own cache stays warm.

python -m bench.demo
"""

import os
import subprocess
import tempfile
from pathlib import Path

from bench.processes import cost_of


def main():
    with tempfile.TemporaryDirectory() as folder:
        clone = Path(folder, "keepset")
        subprocess.run(["git", "clone", "-q", Path(__file__).parent.parent, clone], check=True)
        os.environ["KEEPSET_HOME"] = str(Path(folder, "home"))
        demo = cost_of(["make", "-C", clone, "demo", "ARGS=--no-serve"])
        if not (clone / "keepset-out" / "bundle.zip").exists():
            raise SystemExit("The demo wrote no bundle.")
    print(f"{demo.wall_s:.0f} s from `make demo` to a verified bundle, set-up included")
    print(f"{demo.cpu_s:.0f} s of processor time")


if __name__ == "__main__":
    main()
