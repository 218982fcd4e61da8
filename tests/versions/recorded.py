"""Each declared version, beside the outputs that were recorded under it."""

import json
import math
import re
from pathlib import Path

from checks import measure
from evaluators import evidence
from evaluators.builtin.base import code_digest
from evaluators.kinds import kind_named
from judgments.seeing import view_version
from tests.versions import judging, measuring

FOLDER = Path(__file__).with_name("outputs")
NUMBER = re.compile(r"(\d+(?:\.\d+)?)(?=%)|(\d+\.\d+)")
OUTPUTS = {
    "checks": measuring.checks,
    "view": measuring.view,
    "evidence": judging.evidence,
    "rules": judging.rules,
    "forest": judging.forest,
    "local-vision": judging.local_vision,
    "single-look": judging.single_look,
    "annotator": judging.annotator,
    "cross-check": judging.cross_check,
    "caption-audit": judging.caption_audit,
}
DECLARED_IN = {
    "checks": "checks/measure.py",
    "view": "judgments/seeing.py",
    "evidence": "evaluators/evidence/__init__.py",
}


def version_of(name):
    shared = {"checks": measure.VERSION, "view": view_version(), "evidence": evidence.VERSION}
    return shared.get(name) or code_digest(kind_named(name))


def read(name):
    path = FOLDER / f"{name}.json"
    return json.loads(path.read_text()) if path.exists() else {"version": None, "outputs": {}}


def write(name, outputs):
    lines = ",\n".join(f"{json.dumps(case)}: {json.dumps(one)}" for case, one in outputs.items())
    text = f'{{"version": {json.dumps(version_of(name))}, "outputs": {{\n{lines}\n}}}}\n'
    (FOLDER / f"{name}.json").write_text(text)


def undeclared_change(name, outputs):
    """Say how the outputs have changed under the same version. Empty if they have not."""
    recorded = read(name)
    shared = [case for case in outputs if case in recorded["outputs"]]
    found = [d for c in shared for d in differences(recorded["outputs"][c], outputs[c], c)]
    if not found or recorded["version"] != version_of(name):
        return ""
    place = DECLARED_IN.get(name) or kind_named(name).__name__
    advice = f"Raise VERSION in {place}, and run `python -m tests.versions`."
    return "\n".join([f"The outputs of {name} have changed. {advice}", *found[:10]])


def differences(old, new, place=""):
    if isinstance(old, dict) and isinstance(new, dict) and old.keys() == new.keys():
        for key in old:
            yield from differences(old[key], new[key], f"{place}/{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, f"{place}/{index}")
    elif not alike(old, new):
        yield f"{place}: {old!r} is now {new!r}"


def alike(old, new):
    """Equal, but for what another machine's arithmetic could change, also within a sentence."""
    if isinstance(old, float) and isinstance(new, float):
        return math.isclose(old, new, rel_tol=0.02, abs_tol=0.015)
    if isinstance(old, str) and isinstance(new, str):
        pairs = zip(NUMBER.finditer(old), NUMBER.finditer(new), strict=True)
        same_words = NUMBER.sub("#", old) == NUMBER.sub("#", new)
        return same_words and all(alike(float(a[0]), float(b[0])) for a, b in pairs)
    return old == new
