import os
import subprocess

from tests import needs
from tests.footage import scene, write_video


def write_labelled(folder, count=72):
    """Videos that a forest can tell apart, since every one to reject runs long."""
    rows = ["episode,verdict"]
    for number in range(count):
        verdict, frames = [("keep", 10), ("reject", 20)][number % 2]
        write_video(folder / f"data/{number}.mp4", scene(frames, seed=number))
        rows.append(f"{number},{verdict}")
    (folder / "gold.csv").write_text("\n".join(rows))
    (folder / "rubric.yaml").write_text(
        "extends: default\nceilings: {false_accept: 40%, false_drop: 40%}\n"
    )


def test_a_wheel_installed_elsewhere_holds_a_round_and_has_its_pages(keepset):
    uv = os.environ.get("UV") or needs.program("uv")
    place = keepset.folder

    def run(*command):
        subprocess.run([uv, "--quiet", *command], cwd=place, check=True)

    run("build", "--wheel", "--out-dir", place, needs.ROOT)
    run("venv", "installed")
    run("pip", "install", "--python", "installed", next(place.glob("*.whl")))
    keepset.program = [place / "installed/bin/keepset"]

    write_labelled(place)
    said = keepset("run", "data", "--gold", "gold.csv", "--rubric", "rubric.yaml", "--seed", 0)
    assert "Certified panel" in said
    keepset.verify("data")
    [packages] = place.glob("installed/lib/*/site-packages")
    assert (packages / "keepset/templates/base.html").exists()
    assert (packages / "keepset/static/keepset/keepset.css").exists()
