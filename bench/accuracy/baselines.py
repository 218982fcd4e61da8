"""What an evaluator must beat to show that it sees more than the base rate, length or scene."""

from dataclasses import replace

from evaluators.builtin.base import Evaluator
from evaluators.builtin.forest import Forest
from evaluators.vision import loading
from evaluators.vision.evaluator import LocalVision
from rubrics.answers import Answer


class AlwaysReject(Evaluator):
    def judge(self, view, rubric, weights):
        return Answer(verdict="reject")


class LengthAlone(Forest):
    def fit(self, training):
        return super().fit(
            [
                (view.model_copy(update={"summary": {"duration_s": view.duration_s}}), answer)
                for view, answer in training
                if view.duration_s is not None
            ]
        )


class FirstFrameAlone(LocalVision):
    def learn(self, lessons):
        training = [(_at_its_start(shown), answer) for shown, answer in lessons.training]
        return super().learn(replace(lessons, training=training))

    def examine(self, case):
        return super().examine(_at_its_start(case))


def _at_its_start(shown):
    return replace(shown, view=shown.view.model_copy(update={"duration_s": 0, "events": []}))


def baselines():
    return [
        AlwaysReject(kind="always-reject", name="always reject"),
        LengthAlone(name="length alone"),
        Forest(name="forest without duration", ignore=("duration_s", "motion_path")),
        *([FirstFrameAlone(name="first frame alone")] if loading.installed() else []),
    ]
