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
        setup = cost_of(["make", "-C", clone, "setup"])
        demo = cost_of(["make", "-C", clone, "demo", "ARGS=--no-serve"])
        if not (clone / "keepset-out" / "bundle.zip").exists():
            raise SystemExit("The demo wrote no bundle.")
    total_s = setup.wall_s + demo.wall_s
    print(f"set-up {setup.wall_s:.0f} s, the loop {demo.wall_s:.0f} s, in all {total_s:.0f} s")


if __name__ == "__main__":
    main()
