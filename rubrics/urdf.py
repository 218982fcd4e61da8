from pathlib import Path
from xml.etree import ElementTree

from inputs.errors import BadInput
from inputs.text import read_text

LIMIT_MB = 20


def joint_limits(path: Path) -> dict[str, tuple[float, float]]:
    """Each bounded joint's range, in the URDF's radians or metres."""
    try:
        robot = ElementTree.fromstring(read_text(path, limit_mb=LIMIT_MB))
        # The format lets either bound default to zero.
        limits = {
            joint.get("name", ""): (float(limit.get("lower", 0)), float(limit.get("upper", 0)))
            for joint in robot.findall("joint")
            if joint.get("type") in ("revolute", "prismatic")
            for limit in joint.findall("limit")
        }
    except (ElementTree.ParseError, ValueError) as error:
        raise BadInput(f"{path} is not a plain URDF (expand any xacro first): {error}.") from error
    if bounded := {name: (low, high) for name, (low, high) in limits.items() if low < high}:
        return bounded
    raise BadInput(f"{path} gives no joint limits.")
