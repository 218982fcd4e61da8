from functools import lru_cache
from typing import Any

from evaluators.builtin import KINDS
from evaluators.builtin.base import Evaluator, Weights, code_digest
from evaluators.models import EvaluatorVersion


def is_installed(version: EvaluatorVersion) -> bool:
    """False once an upgrade has changed the code that this version names."""
    return version.kind in KINDS and code_digest(KINDS[version.kind]) == version.code


@lru_cache(maxsize=32)
def runnable(project_id: int, digest: str) -> tuple[Evaluator, Weights] | None:
    version = EvaluatorVersion.objects.get(project=project_id, digest=digest)
    if not is_installed(version):
        return None
    evaluator = KINDS[version.kind].model_validate({**version.settings, "name": version.name})
    return evaluator, version.weights


def as_recorded(version: EvaluatorVersion) -> dict[str, Any]:
    return {"digest": version.digest, "name": version.name, "kind": version.kind}
