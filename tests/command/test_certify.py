import json
import random
import re
import subprocess
import sys

import pytest
from click.testing import CliRunner

from contests.statistics.bounds import upper
from keepset.cli import main
from tests import needs

TRUTH = {f"episode_{i:06d}": "reject" if i % 2 else "keep" for i in range(800)}
OPPOSITE = {"keep": "reject", "reject": "keep"}


def judging(wrong=lambda i: False, truth=TRUTH):
    return {
        name: OPPOSITE[verdict] if wrong(i) else verdict
        for i, (name, verdict) in enumerate(truth.items())
    }


def labels(truth=TRUTH):
    return ["episode,verdict", *(f"{name},{verdict}" for name, verdict in truth.items())]


def verdicts(**evaluators):
    rows = (f"{e},{who},{said}" for who, given in evaluators.items() for e, said in given.items())
    return ["episode,evaluator,verdict", *rows]


@pytest.fixture
def certify(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(gold, said, *options, code=0, charset="utf-8"):
        (tmp_path / "gold.csv").write_text("\n".join(gold))
        (tmp_path / "verdicts.csv").write_text("\n".join(said))
        result = CliRunner(charset).invoke(
            main, ["certify", "gold.csv", "verdicts.csv", *options], catch_exceptions=False
        )
        assert result.exit_code == code, result.output
        return json.loads(result.stdout) if "--json" in options else result.output

    return run


def panel(outcome):
    return outcome["panel"], outcome["keep_quorum"], outcome["drop_quorum"]


def test_a_sound_evaluator_is_certified_with_the_counts_behind_it(certify):
    said = verdicts(sound=judging(lambda i: i % 150 == 1), coin=judging(lambda i: i % 4 < 2))

    outcome = certify(labels(), said, "--ceiling", "0.05", "--json")
    report = certify(labels(), said, "--ceiling", "5%")

    assert panel(outcome) == (["sound"], 1, 1)
    assert (outcome["rank"], outcome["level"], outcome["sets_tested"]) == (1, 0.025, 3)
    proof, ranked = outcome["false_accepts"]["reject"], outcome["scorecards"]["sound"]
    assert proof["upper"] == upper(proof["misses"], proof["n"], 0.025) <= 0.05
    assert proof["n"] + ranked["false_accepts"]["reject"]["n"] == 400
    assert proof["misses"] + ranked["false_accepts"]["reject"]["misses"] == 6
    row = next(line.split() for line in report.splitlines() if line.startswith(" Accepts reject"))
    assert row[2:5] == [str(proof[figure]) for figure in ("misses", "n", "allowed")]
    assert "Certified: sound" in report
    assert "another seed, ceiling" in report


@pytest.mark.parametrize("always", ["keep", "reject", "rework", "abstain", "error"])
@pytest.mark.parametrize("options", [[], ["--drop-only"]])
def test_evaluators_with_one_answer_for_everything_win_nothing(certify, always, options):
    said = verdicts(**dict.fromkeys("abc", dict.fromkeys(TRUTH, always)))
    outcome = certify(labels(), said, "--json", *options, code=1)
    assert (panel(outcome), outcome["gold"]["opened"]) == (([], None, None), True)


def test_evaluators_with_one_answer_for_everything_win_nothing_together(certify):
    fixed = {each: dict.fromkeys(TRUTH, each) for each in ("keep", "reject", "abstain", "error")}
    assert "Nobody is certified" in certify(labels(), verdicts(**fixed), "--seats=4", code=1)
    assert certify(labels(), verdicts(**fixed, sound=judging()), "--json")["panel"] == ["sound"]


def test_three_that_fail_apart_beat_a_stronger_three_that_fail_together(certify):
    alike = {f"alike{k}": judging(lambda i: i % 9 == 0) for k in range(3)}
    apart = {f"apart{k}": judging(lambda i, k=k: i % 5 == k) for k in range(3)}
    outcome = certify(labels(), verdicts(**alike, **apart), "--json")
    assert panel(outcome) == (list(apart), 2, 2)


def test_an_absent_row_or_an_empty_verdict_is_a_failed_call(certify):
    def outcome(verdict, code):
        given = judging() | dict.fromkeys(list(TRUTH)[:200], verdict)
        said = verdicts(a={name: each for name, each in given.items() if each is not None})
        return certify(labels(), said, "--json", code=code) | {"notes": []}

    assert outcome(None, 1) == outcome("", 1) == outcome("error", 1)
    assert 0.7 < outcome("abstain", 0)["automation"] < 0.8


LAX = judging(lambda i: i % 20 < 2)


def test_leaving_out_rows_earns_no_certificate(certify):
    said, chance = verdicts(a=LAX), random.Random(0)
    certify(labels(), said, "--drop-ceiling=5%", code=1)
    for kept in (said[:100], said[:250], [said[0], *chance.sample(said[1:], 150)]):
        report = certify(labels(), kept, "--drop-ceiling=5%", code=1)
        assert f"worst answer: {801 - len(kept)}, such as" in report


@pytest.mark.parametrize(
    "other", ["MOD\u00c8LE 2", "mode\u0300le 2", "mod\u00e8le\u00a0 2", "mod\u00e8le\u200b\uff12"]
)
def test_two_spellings_of_a_name_are_one_evaluator(certify, other):
    name, said = "mod\u00e8le 2", verdicts(a=LAX)
    rows = [row.replace(",a,", f",{other if i % 3 else name},") for i, row in enumerate(said)]

    outcome = certify(labels(), rows, "--drop-ceiling=5%", "--json", code=1)
    whole = certify(labels(), said, "--drop-ceiling=5%", "--json", code=1)

    assert list(outcome["scorecards"].values()) == [whole["scorecards"]["a"]]
    assert "taken for one evaluator" in outcome["notes"][-1]


@pytest.mark.parametrize("again", ["{}", "EPISODE_{:06d}", "episode_{:06d}.mp4"])
def test_an_episode_under_two_spellings_is_evidence_once(certify, again):
    few = dict(list(TRUTH.items())[:120])
    twice = few | {again.format(i): verdict for i, verdict in enumerate(few.values())}
    once = certify(labels(few), verdicts(a=few), "--json", code=1)
    doubled = certify(labels(twice), verdicts(a=twice), "--json", code=1)
    assert doubled["gold"]["opened"] is once["gold"]["opened"] is False
    assert doubled["gold"]["sealed"] == 2 * sum(
        need["have"] for need in (*doubled["plan"]["classes"], doubled["plan"]["gold_keeps"])
    )


def test_a_session_under_two_spellings_is_one_session(certify):
    gold = ["episode,verdict,group"]
    gold += [
        f"{name},{verdict},{'Day ' if i % 8 < 4 else 'day'}{i // 8}"
        for i, (name, verdict) in enumerate(TRUTH.items())
    ]
    outcome = certify(gold, verdicts(a=TRUTH), "--scope=groups", "--ceiling=1%", "--json", code=1)
    assert outcome["gold"]["sealed"] == 8 * outcome["plan"]["classes"][0]["have"]


def test_groups_scope_needs_a_session_for_every_label(certify):
    refusal = certify(labels(), verdicts(a=TRUTH), "--scope=groups", code=2)
    assert "gold.csv, line 2: 'episode_000000' has no group" in refusal
    assert "--scope pool" in refusal


def test_the_report_gives_the_confidence_of_each_side_and_of_both(certify):
    report = certify(labels(), verdicts(a=TRUTH))
    assert "each hold with 95% confidence, and both together with at least 90%" in report


def test_the_seed_deals_the_pools_and_the_order_of_rows_does_not(certify):
    gold, said = labels(), verdicts(a=judging(lambda i: i % 99 == 0), b=judging(lambda i: i < 9))
    shuffled = [
        [rows[0], *random.Random(0).sample(rows[1:], len(rows) - 1)] for rows in (gold, said)
    ]
    first = certify(gold, said, "--json")
    assert certify(*shuffled, "--json") == first
    assert certify(gold, said, "--json", "--seed=1")["scorecards"] != first["scorecards"]


def test_thin_gold_stays_unopened_unless_the_drop_side_is_asked_for_alone(certify):
    truth = {name: v for i, (name, v) in enumerate(TRUTH.items()) if v == "keep" or i < 60}
    files = labels(truth), verdicts(a=judging(truth=truth))

    report = certify(*files, code=1)

    assert "a flawless panel needs 72" in report
    assert "Sealed gold was not opened" in report
    assert "--drop-only" in report
    assert panel(certify(*files, "--drop-only", "--json")) == (["a"], None, 1)


def test_the_drop_side_alone_never_keeps_and_needs_gold_keeps(certify):
    said = verdicts(a=judging())
    assert panel(certify(labels(), said, "--drop-only", "--json")) == (["a"], None, 1)
    assert "needs 36 to prove" in certify(labels()[:40], said, "--drop-only", code=1)


def test_every_reason_on_a_reject_is_a_class_that_must_pass(certify):
    reasons = {name: "slip" if i > 20 else "Wrong object" for i, name in enumerate(TRUTH)}
    gold = ["episode,verdict,reason"]
    gold += [f"{name},{v},{reasons[name] if v == 'reject' else ''}" for name, v in TRUTH.items()]
    said = verdicts(a=judging())

    assert "more of class wrong_object" in certify(gold, said, code=1)
    assert list(certify(gold, said, "--one-class", "--json")["false_accepts"]) == ["any_critical"]


def test_groups_scope_counts_a_session_once_and_never_splits_it(certify):
    gold = ["episode,verdict,group"]
    gold += [f"{name},{verdict},s{i // 20}" for i, (name, verdict) in enumerate(TRUTH.items())]

    outcome = certify(gold, verdicts(a=judging()), "--scope=groups", "--json", code=1)

    assert outcome["gold"]["sealed"] == 20 * outcome["plan"]["classes"][0]["have"]
    assert certify(gold, verdicts(a=judging()), "--json")["panel"] == ["a"]


def test_a_rubric_gives_terms_and_entry_bars_and_options_override_it(certify, tmp_path):
    (tmp_path / "r.yaml").write_text(
        "extends: default\nceilings: {false_accept: 20%, risk: 10%}\nentry_bars: {false_accept: 5%}"
    )
    said = verdicts(lax=judging(lambda i: i % 7 == 0), sound=judging())

    outcome = certify(labels(), said, "--rubric=r.yaml", "--risk=1%", "--json")

    assert (outcome["terms"]["false_accept"], outcome["terms"]["delta"]) == (0.2, 0.01)
    assert (list(outcome["barred"]), outcome["sets_tested"]) == (["lax"], 1)


@pytest.mark.parametrize("form", ["{}", "{}.0", "episode_{:06d}.mp4", "EPISODE_{:06d}"])
def test_an_index_or_a_file_name_finds_its_episode(certify, form):
    renamed = {form.format(i): verdict for i, verdict in enumerate(TRUTH.values())}
    assert certify(labels(renamed), verdicts(a=TRUTH), "--json")["automation"] == 1
    assert certify(labels(), verdicts(a=renamed), "--json")["automation"] == 1


def test_an_accent_is_the_same_however_it_is_encoded(certify):
    gold = ["episode,verdict,reason", "caf\u00e9,reject,rat\u00e9", "bar,reject,rate\u0301"]
    outcome = certify(gold, verdicts(a={"cafe\u0301": "keep", "bar": "keep"}), "--json", code=1)
    assert outcome["terms"]["classes"] == ["rat\u00e9"]
    assert not any("left out" in note for note in outcome["notes"])


def test_reasons_and_times_in_the_verdicts_reach_the_scorecard(certify):
    gold, said = (
        ["episode,verdict,reason,start_s,end_s"],
        ["episode,evaluator,verdict,reason,start_s,end_s"],
    )
    gold += [f"{i},reject,slip,1,3" for i in range(60)]
    said += [f"{i},a,reject,Slip,1.5,3.5" for i in range(60)]
    assert certify(gold, said, code=1).split("\n a ")[1].split()[3:6] == ["100%", "0.50", "s"]


def test_repeated_rows_count_once_and_unmatched_episodes_are_told(certify):
    gold, said = labels(), verdicts(a=judging())

    outcome = certify([*gold, *gold[1:], "lost,keep"], [*said, said[1], "new,a,keep"], "--json")

    assert outcome["gold"]["ranking"] + outcome["gold"]["sealed"] == 801
    assert outcome["notes"] == [
        "Absent verdicts, each counted as the worst answer: 1, such as that of 'a' on 'lost'.",
        "Episodes with verdicts but no label, left out: 1, such as 'new'.",
        "Repeated rows, counted once: 801.",
    ]


def test_names_are_printed_as_text(certify):
    report = certify(labels(), verdicts(**{"[red]a\x1b[2J": judging()}))
    assert "\x1b" not in report
    assert report.count("[red]a\\x1b[2J") == 2


def test_a_name_that_the_output_cannot_encode_is_spelled_out(certify):
    assert "Certified: mod\\xe8le" in certify(labels(), verdicts(modèle=judging()), charset="ascii")


GOLD, SAID = "episode,verdict,group\n1,keep,x", "episode,evaluator,verdict\n1,a,keep"
CROWD = SAID + "".join(f"\n1,e{i},keep" for i in range(200))


@pytest.mark.parametrize(
    ("gold", "said", "options", "message"),
    [
        (GOLD + "\n1,reject", SAID, [], "gold.csv, line 3: 1 is reject here, but keep on line 2"),
        (GOLD + "\n1,keep,y", SAID, [], "line 3: '1' is in group 'y' here, but in 'x' on line 2"),
        (GOLD + "\n,keep", SAID, [], "gold.csv, line 3: the episode has no name"),
        (GOLD + "\n2,abstain", SAID, [], "line 3: the verdict is 'abstain'"),
        (
            GOLD,
            SAID + "\n1,a,reject",
            [],
            "line 3: 'a' says reject of '1' here, but keep on line 2",
        ),
        (GOLD, SAID + "\n1,A,reject", [], "'A' says reject of '1' here, but keep on line 2"),
        (GOLD, SAID + "\n1,b,0.93", [], "verdicts.csv, line 3: the verdict is '0.93'"),
        (GOLD, SAID + "\n1,,keep", [], "line 3: the evaluator has no name"),
        (GOLD + "\n01,keep", SAID + "\n001,b,keep", [], "'001' could be '01' or '1'"),
        (GOLD, SAID.replace("1", "2"), [], "No episode is in both files"),
        (GOLD, "episode,evaluator,verdict", [], "verdicts.csv holds no verdicts"),
        (SAID, GOLD, [], "verdicts.csv needs a header row with the columns episode, evaluator"),
        (GOLD, CROWD, [], "201 evaluators for 3 seats make more than the limit"),
        (GOLD, SAID, ["--ceiling=5"], "Write five percent as 0.05 or 5%"),
        (GOLD, SAID, ["--risk=nan"], "'nan' is not a share"),
        (GOLD, SAID, ["--drop-ceiling=1e-12"], "must be at least 0.01%"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_bad_input_is_refused_with_its_cause(certify, gold, said, options, message):
    assert message in certify([gold], [said], *options, code=2)


def test_real_judges_are_certified_without_django_or_a_home(keepset):
    folder = needs.data("frank-judges")
    files = [folder / "gold.csv", folder / "verdicts.csv"]
    without_django = (
        "import sys; sys.modules['django'] = None; from keepset.cli import main; main()"
    )
    command = [sys.executable, "-c", without_django, "certify", *files, "--ceiling=10%", "--json"]

    outcome = json.loads(subprocess.check_output(command, env=keepset.env))

    assert list(outcome["false_accepts"]) == ["discourse", "semantic_frame", "unverifiable"]
    assert all(proof["upper"] <= 0.1 for proof in outcome["false_accepts"].values())
    assert not keepset.home.exists()


def test_a_scorecards_bound_cannot_be_taken_for_its_rate(certify):
    report = certify(labels(), verdicts(perfect=judging()))
    assert re.search(r"perfect +0/\d+ \(max \d%\)", report)
