import os
import subprocess

from tests import needs


def test_a_wheel_installed_elsewhere_holds_a_round_and_has_its_pages(keepset, libero):
    uv = os.environ.get("UV") or needs.program("uv")
    place = keepset.folder

    def run(*command):
        subprocess.run([uv, "--quiet", *command], cwd=place, check=True)

    run("build", "--wheel", "--out-dir", place, needs.ROOT)
    run("venv", "installed")
    run("pip", "install", "--python", "installed", next(place.glob("*.whl")))
    keepset.program = [place / "installed/bin/keepset"]

    assert "Certified panel" in keepset(*libero)
    keepset.verify(libero[1])
    [packages] = place.glob("installed/lib/*/site-packages")
    assert (packages / "keepset/templates/base.html").exists()
    assert (packages / "keepset/static/keepset/keepset.css").exists()
