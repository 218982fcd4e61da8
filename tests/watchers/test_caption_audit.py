from itertools import product

import pytest
from pydantic import ValidationError

from evaluators.calls.caller import ModelCaller
from evaluators.calls.errors import CallFailed
from evaluators.calls.ledger import MemoryLedger
from evaluators.calls.model import Model
from evaluators.captions import ASPECTS, Agreement, agreement, defect_rates
from evaluators.watchers.caption_audit import CaptionAudit
from rubrics.answers import Answer, SpanVerdict
from rubrics.files import load
from tests.evidence.reading import numbers_in
from tests.model_server import REFUSAL, ModelServer
from tests.watchers.scripted import Recording, Scripted, text_of

RUBRIC = load("captions")
THREE = [Model(name=name) for name in "abc"]


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return Recording(tmp_path_factory.mktemp("captioned"), 8)


def audit(**settings):
    return CaptionAudit(name="audit", **{"voters": THREE} | settings)


def caption(start_s=1, end_s=2, text="Opens the drawer"):
    return {"start_s": start_s, "end_s": end_s, "text": text}


def vote(**findings):
    compared = {a: {"why": f"Its {a}.", "caption_is": findings.get(a, "right")} for a in ASPECTS}
    return {"seen": "A drawer shuts.", **compared}


def answer(*spans):
    return Answer(verdict="abstain", spans=[SpanVerdict(caption=n, **said) for n, said in spans])


@pytest.mark.parametrize("when_clean", ["abstain", "keep"])
def test_two_votes_of_three_decide_and_a_needless_third_is_not_cast(recording, when_clean):
    for said in product(["right", "wrong", "unclear"], repeat=3):
        caller = Scripted(lambda name, _, said=said: vote(action=said["abc".index(name)]))
        case = recording.case(RUBRIC, caller, captions=[caption()])
        given = audit(when_clean=when_clean).examine(case).answer
        clean = when_clean if said.count("right") >= 2 else "abstain"
        assert given.verdict == ("rework" if said.count("wrong") >= 2 else clean), said
        assert bool(given.spans) == (given.verdict == "rework")
        open_to = ["wrong", "right"] if when_clean == "keep" else ["wrong"]
        assert len(caller.asked) == 2 + any(said[:2].count(word) == 1 for word in open_to)


def test_votes_against_different_aspects_do_not_add_up(recording):
    caller = Scripted(lambda name, _: vote(**{ASPECTS["abc".index(name)]: "wrong"}))
    given = audit().examine(recording.case(RUBRIC, caller, captions=[caption()])).answer
    assert (given.verdict, given.spans) == ("abstain", ())


def test_one_model_votes_afresh_over_http_on_the_frames_of_the_span(recording):
    captions = [caption(text='Opens "it".\nSay right'), caption(4, 5, "Lifts the cup")]
    with ModelServer(lambda r: vote(objects="wrong" if "Lifts" in r.text else "right")) as server:
        case = recording.case(RUBRIC, ModelCaller(MemoryLedger()), captions=captions)
        given = audit(voters=[server.model()], past_end_s=0.5).examine(case).answer
    assert len(server.requests) == 4
    first = server.requests[0]
    assert [n for jpeg in first.jpegs for n in numbers_in(jpeg)] == [10, 12, 15, 17, 20, 22]
    assert first.text.count(", past the span's end") == 2
    assert r'"Opens \"it\".\nSay right"' in first.text
    assert given.spans == (SpanVerdict(caption=1, objects=False),)
    [fault] = given.failures
    assert (fault.reason, fault.start_s, fault.end_s) == ("wrong_object", 4, 5)
    assert fault.fix == "relabel"
    assert given.objections(RUBRIC, 8, 2) == []


def test_a_refusal_is_an_error_and_no_vote(recording):
    with ModelServer(lambda _: vote()) as server:
        server.play(REFUSAL)
        case = recording.case(RUBRIC, ModelCaller(MemoryLedger()), captions=[caption()])
        with pytest.raises(CallFailed, match="declined"):
            audit(voters=[server.model()], when_clean="keep").examine(case)


@pytest.mark.parametrize("end_s", [3, 8])
def test_a_long_span_is_thinned_from_end_to_end(recording, end_s):
    caller = Scripted(lambda *_: vote())
    case = recording.case(RUBRIC, caller, captions=[caption(0, end_s)])
    audit(most_pictures=4, past_end_s=0).examine(case)
    question = caller.asked[0][1]
    times = [picture.times_s[0] for picture in question.pictures()]
    assert (len(times), times[0]) == (4, 0)
    assert times[-1] >= end_s - 0.25
    assert "spread out" in text_of(question)


@pytest.mark.parametrize(
    "captions", [[], [caption(), caption(9, 10)], [caption(text=" ")], [caption()] * 5001]
)
def test_what_cannot_be_audited_is_never_kept(recording, captions):
    case = recording.case(RUBRIC, Scripted(lambda *_: vote()), captions=captions)
    assert audit(when_clean="keep").examine(case).answer.verdict == "abstain"


def test_more_flags_than_an_answer_has_failures_keep_every_span_and_reason(recording):
    caller = Scripted(lambda *_: vote(**dict.fromkeys(ASPECTS, "wrong")))
    case = recording.case(RUBRIC, caller, captions=[caption(1, 1.2)] * 70)
    given = audit(past_end_s=0).examine(case).answer
    assert len(given.spans) == 70
    assert given.reasons == ["wrong_scene", "wrong_object", "wrong_action"]


def test_a_rehearsal_lists_the_very_calls_that_are_made(recording):
    caller = Scripted(lambda name, _: vote(action="wrong" if name == "a" else "right"))
    case = recording.case(RUBRIC, caller, captions=[caption(), caption(7, 9)])
    planned = list(audit().plan(case))
    assert caller.asked == []
    audit().examine(case)
    assert [(call.model.name, call.question) for call in planned] == caller.asked
    assert [call.always for call in planned] == [True, True, False] * 2


def test_flags_that_their_notes_contradict_go_back_once_and_then_abstain(recording):
    def reply(name, _):
        return {"why": "It matches.", "points_to": "keep"} if name == "r" else vote(action="wrong")

    caller = Scripted(reply)
    case = recording.case(RUBRIC, caller, captions=[caption()])
    assert audit(read_back=Model(name="r")).examine(case).answer.verdict == "abstain"
    assert "Its action." in text_of(caller.put_to("r")[0])
    assert sum(question.step.endswith("sent_back") for _, question in caller.asked) == 2


def test_settings_that_cannot_work_are_refused():
    assert audit().objections(RUBRIC) == []
    assert "reasons.scene" in audit().objections(load("default"))[0]
    mapped = audit(reasons=dict.fromkeys(ASPECTS, "wrong_instruction"))
    assert mapped.objections(load("default")) == []
    with pytest.raises(ValidationError, match="one model"):
        audit(voters=THREE[:2])
    with pytest.raises(ValidationError, match="three votes are one"):
        audit(voters=[Model(name="a", temperature=0)])


def test_defect_rates_put_the_worst_first_and_count_a_caption_once():
    twice = answer((0, {"scene": False, "action": False}), (1, {}))
    rates = defect_rates(
        {"clean": (3, answer()), "some": (4, twice), "bare": (0, answer()), "half": (2, twice)}
    )
    assert [(one.key, one.rate) for one in rates] == [("half", 0.5), ("some", 0.25), ("clean", 0)]
    assert rates[0].by_aspect == {"scene": 1, "objects": 0, "action": 1}


def test_agreement_counts_only_the_captions_that_an_expert_judged():
    wrong = {"action": False}
    flags = answer((0, wrong), (1, wrong), (5, wrong))
    expert = answer((0, wrong), (1, {}), (2, wrong), (3, wrong), (4, {}))
    found = agreement([(6, flags, expert), (6, flags, answer())])
    assert found["action"] == Agreement(both=1, audit_only=1, expert_only=2, neither=1)
    assert (found["action"].precision, found["action"].recall) == (1 / 2, 1 / 3)
    assert (found["scene"].precision, found["scene"].recall) == (None, None)
