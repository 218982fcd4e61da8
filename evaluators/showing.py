"""What a built-in evaluator is given of an episode."""

from episodes.media import folder_of
from episodes.models import Episode
from evaluators.builtin.base import Shown
from evaluators.evidence.footage import Footage
from judgments.queries import view_of
from rubrics.schema import Rubric


def show(episode: Episode, rubric: Rubric) -> Shown:
    view = view_of(episode, rubric)
    return Shown(view, Footage(episode.source, view, folder_of(episode) / "evidence"))
