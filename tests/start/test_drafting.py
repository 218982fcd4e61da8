import pytest

from episodes.models import Episode
from evaluators.drafting import MOST_NEW, Draft, configured_model, merge
from inputs.errors import BadInput
from rubrics import files
from rubrics.actions import publish
from tests.model_server import REFUSAL, ModelServer


def reason(name, question="Is it so?"):
    return {"id": name, "guidance": "It is so.", "question": question, "severity": "low"}


SAID = {"reasons": [reason("task_not_completed", "Is a <b>cup</b> left?"), reason("Cup tipped!")]}


@pytest.fixture
def server(lead, settings, tmp_path):
    with ModelServer(lambda _: SAID) as server:
        (file := tmp_path / "model.yaml").write_text(server.model().model_dump_json())
        settings.KEEPSET_MODEL = str(file)
        lead.add()
        yield server


def test_a_draft_is_shown_and_is_published_only_when_confirmed(lead, server):
    lead.act("draft", reference=lead.names[0])
    [asked] = server.requests
    assert '"Stack the cups."' in asked.text
    assert asked.jpegs
    assert lead.names[0] not in asked.text
    page = lead.client.get(lead.page).text
    assert "Is a &lt;b&gt;cup&lt;/b&gt; left?" in page
    assert lead.project.rubrics.count() == lead.project.calls.count() == 1

    rubric = lead.act("confirm", reference=lead.names[0]).batch.rubric.definition
    goal = rubric.reason("task_not_completed")
    assert (goal.question, goal.critical, goal.severity) == ("Is a <b>cup</b> left?", True, "high")
    assert rubric.reason("cup_tipped").question == "Is it so?"


def test_a_draft_can_be_declined(lead, server):
    lead.act("draft", reference=lead.names[0])
    assert lead.act("template").batch.rubric.number == 1


def test_a_draft_does_not_undo_a_later_edit(lead, server):
    submission = lead.act("draft", reference=lead.names[0])
    edited = publish(files.load("egocentric"), project=lead.project, actor=submission.made_by)
    assert lead.act("confirm").batch.rubric == edited


def test_a_failure_falls_back_to_the_template_and_says_why(lead, server):
    server.play(REFUSAL)
    assert lead.act("draft", reference=lead.names[0]).state == "ready"
    assert "reasons stand. judge declined to answer" in lead.client.get(lead.page).text
    assert lead.act("confirm").batch.rubric.number == 1


def test_a_dataset_can_be_discarded_after_a_draft(lead, server):
    lead.act("draft", reference=lead.names[0])
    assert lead.act("discard") is None
    assert not Episode.objects.exists()


def test_a_model_adds_few_reasons_and_none_that_is_critical():
    template = files.load("default")
    names = ["", "!", "A b", "a_b", *(f"new {n}" for n in range(9))]
    merged = merge(template, Draft(reasons=[reason(name) for name in names]))
    assert merged.reasons[:-MOST_NEW] == template.reasons
    assert [one.id for one in merged.reasons[-MOST_NEW:]] == ["a_b", "new_0", "new_1", "new_2"]
    assert (merged.classes, merged.gates) == (template.classes, template.gates)


def test_the_operator_names_a_model_by_its_api(settings):
    settings.KEEPSET_MODEL = "anthropic/some/model"
    assert (configured_model().api, configured_model().name) == ("anthropic", "some/model")
    settings.KEEPSET_MODEL = "model.yml"
    with pytest.raises(BadInput, match="KEEPSET_MODEL"):
        configured_model()
