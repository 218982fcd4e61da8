"""From an episode and its measurements to the view. It needs no database."""

from checks.findings import Assessment
from episodes.formats import Episode
from judgments.view import SeenCamera, SeenCaption, SeenEvent, SeenFinding, View
from rubrics.schema import Rubric


def view_from(source: Episode, assessment: Assessment, rubric: Rubric) -> View:
    return View(
        instruction=source.instruction,
        fields={k: v for k, v in source.metadata.items() if k in rubric.show_fields},
        duration_s=assessment.duration_s,
        cameras=[
            SeenCamera(number=number, name=camera.name, mount=camera.mount, side=camera.side)
            for number, camera in enumerate(source.cameras)
            if camera.name in assessment.playable
        ],
        findings=[SeenFinding(**finding.model_dump()) for finding in assessment.findings],
        events=[SeenEvent(**event.model_dump()) for event in assessment.events],
        captions=[SeenCaption(**caption.model_dump()) for caption in source.captions],
        unknown=sorted({skipped.check for skipped in assessment.not_assessed if skipped.applies}),
        summary=assessment.summary,
    )
