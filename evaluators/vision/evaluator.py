"""An evaluator that looks at key frames on this machine, and needs no key."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field

from evaluators.builtin.base import Builtin, CannotFit, Case, Opinion, Shown, TrainingData, Weights
from evaluators.builtin.learning import ensure_both_sides, likeliest, share_of
from evaluators.calls.errors import CannotCall
from evaluators.evidence.footage import NoFootage
from evaluators.vision import classifier, gallery, loading
from evaluators.vision.dinov2 import PATCH_PX
from evaluators.vision.features import SHEET_STEPS, Described, Describer
from evaluators.vision.gallery import Neighbour
from rubrics.answers import Answer
from rubrics.schema import Rubric

SAME_CAMERAS = " with the same cameras"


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
        """Fit on the episodes that have the commonest set of cameras."""
        rigs = Counter(rig for shown, _ in data.training if (rig := _cameras(shown)))
        rig = max(sorted(rigs), key=rigs.__getitem__) if rigs else ()
        alike = [(shown, answer) for shown, answer in data.training if _cameras(shown) == rig]
        ensure_both_sides([answer for _, answer in alike], SAME_CAMERAS)
        try:
            describer = self._describer()
        except loading.NoEncoder as error:
            raise CannotFit(str(error)) from error
        training, described = [], []
        for shown, answer in alike:
            with suppress(NoFootage):
                described.append(describer.describe(shown))
                training.append((shown, answer))
        ensure_both_sides([answer for _, answer in training], SAME_CAMERAS)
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
        evidence = "By its key frames, the chance of {verdict} is {share:.0%}."
        return Opinion(likeliest(shares, case.rubric, self.confidence, evidence))

    def second_opinion(self, shown: Shown, weights: Weights) -> SecondOpinion:
        described = self._recognise(shown, weights)
        if isinstance(described, str):
            return SecondOpinion(0.5, [])
        return SecondOpinion(
            share_of("keep", classifier.shares(described.features, weights["classifier"])),
            gallery.neighbours(described.ending, weights["gallery"]),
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


def _outcome(answer: Answer) -> classifier.Outcome:
    harms = [failure.reason for failure in answer.failures if failure.severity != "low"]
    return answer.verdict, harms[0] if harms and answer.verdict != "keep" else ""
