"""An evaluator that looks at key frames on this machine, and needs no key."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field

from evaluators.builtin.base import Builtin, CannotFit, Case, Opinion, Shown, TrainingData, Weights
from evaluators.calls.errors import CannotCall
from evaluators.evidence.footage import NoFootage
from evaluators.vision import classifier, gallery, loading
from evaluators.vision.dinov2 import PATCH_PX
from evaluators.vision.features import SHEET_STEPS, Described, Describer
from evaluators.vision.gallery import Neighbour
from rubrics.answers import Answer, Failure
from rubrics.schema import Rubric

LEAST_OF_EACH_SIDE = 3


@dataclass(frozen=True)
class SecondOpinion:
    """Of an episode unlike the training gold, it gives a half and no neighbours."""

    keep_share: float
    neighbours: list[Neighbour]


class LocalVision(Builtin):
    VERSION = 1

    kind: Literal["local-vision"] = "local-vision"
    name: str = Field("local-vision", min_length=1, max_length=100)
    confidence: float = Field(0.65, ge=0.5, le=1, description="It abstains below this.")
    size_px: int = Field(224, ge=2 * PATCH_PX, le=518, description="A square frame's side.")
    between: int = Field(0, ge=0, lt=SHEET_STEPS, description="Frames between first and last.")

    def objections(self, rubric: Rubric) -> list[str]:
        return [] if loading.installed() else [f"{loading.INSTALL}."]

    def learn(self, data: TrainingData) -> Weights:
        """From the episodes that have the commonest set of cameras."""
        rigs = Counter(rig for shown, _ in data.training if (rig := _cameras(shown)))
        rig = max(sorted(rigs), key=rigs.__getitem__) if rigs else ()
        alike = [(shown, answer) for shown, answer in data.training if _cameras(shown) == rig]
        _ensure_both_sides([answer for _, answer in alike])
        try:
            describer = self._describer()
        except loading.NoEncoder as error:
            raise CannotFit(str(error)) from error
        training, described = [], []
        for shown, answer in alike:
            with suppress(NoFootage):
                described.append(describer.describe(shown))
                training.append((shown, answer))
        _ensure_both_sides([answer for _, answer in training])
        outcomes = [_outcome(answer) for _, answer in training]
        return {
            "encoder_sha256": describer.encoder.digest,
            "cameras": list(rig),
            "classifier": classifier.fit(np.array([one.features for one in described]), outcomes),
            "gallery": gallery.collect(training, np.array([one.ending for one in described])),
        }

    def examine(self, case: Case) -> Opinion:
        described = self._recognise(case, case.weights)
        if isinstance(described, str):
            return Opinion(Answer(verdict="abstain", evidence=described))
        shares = classifier.shares(described.features, case.weights["classifier"])
        verdict = max((said for said, _ in shares), key=lambda said: _share(said, shares))
        share = _share(verdict, shares)
        evidence = f"By its key frames, the chance of {verdict} is {share:.0%}."
        if share < self.confidence:
            return Opinion(Answer(verdict="abstain", evidence=evidence))
        _, named = max((one for one in shares if one[0] == verdict), key=lambda one: shares[one])
        reason = case.rubric.reason(named)
        failures = [Failure(reason=reason.id, severity=reason.severity)] if reason else []
        return Opinion(
            Answer.model_validate({"verdict": verdict, "failures": failures, "evidence": evidence})
        )

    def second_opinion(self, shown: Shown, weights: Weights, each_side: int = 2) -> SecondOpinion:
        described = self._recognise(shown, weights)
        if isinstance(described, str):
            return SecondOpinion(0.5, [])
        return SecondOpinion(
            _share("keep", classifier.shares(described.features, weights["classifier"])),
            gallery.neighbours(described.ending, weights["gallery"], each_side),
        )

    def _recognise(self, shown: Shown, weights: Weights) -> Described | str:
        """The episode's description, or why the training gold says nothing of it."""
        try:
            describer = self._describer()
        except loading.NoEncoder as error:
            raise CannotCall(f"{self.name} cannot run: {error}.") from error
        if (found := describer.encoder.digest) != (fitted := weights["encoder_sha256"]):
            raise CannotCall(
                f"{self.name} was fitted on the weights {fitted}, and this machine has {found}."
            )
        if list(_cameras(shown)) != weights["cameras"]:
            return "Its cameras are not those of the training gold."
        described = describer.describe(shown)
        if gallery.is_far(described.ending, weights["gallery"]):
            return "It is unlike the training gold."
        return described

    def _describer(self) -> Describer:
        return Describer(loading.encoder(), self.size_px, self.between)


def _cameras(shown: Shown) -> tuple[str, ...]:
    return tuple(camera.name for camera in shown.view.cameras)


def _ensure_both_sides(answers: list[Answer]) -> None:
    kept = sum(answer.verdict == "keep" for answer in answers)
    if min(kept, len(answers) - kept) < LEAST_OF_EACH_SIDE:
        raise CannotFit(
            f"it needs {LEAST_OF_EACH_SIDE} kept and {LEAST_OF_EACH_SIDE} dropped episodes of "
            f"training gold with the same cameras, and there are {kept} and {len(answers) - kept}"
        )


def _outcome(answer: Answer) -> classifier.Outcome:
    harms = [failure.reason for failure in answer.failures if failure.severity != "low"]
    return answer.verdict, harms[0] if harms and answer.verdict != "keep" else ""


def _share(verdict: str, shares: dict[classifier.Outcome, float]) -> float:
    return sum(share for (said, _), share in shares.items() if said == verdict)
