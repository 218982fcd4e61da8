import re

import pytest
from click.testing import CliRunner

from evaluators.kinds import WATCHERS, load
from inputs.errors import BadInput
from keepset.cli import main

NAMES = [
    "single-look:openai/a",
    "annotator:anthropic/a",
    "cross-check:openai/a,anthropic/b,openai/org/c",
    "caption-audit:openai/a",
]


def new(name, folder):
    result = CliRunner().invoke(main, ["evaluator", "new", name, str(folder)])
    assert result.exit_code == 0, result.output
    return str(folder / "evaluator.yaml")


@pytest.mark.parametrize("name", NAMES)
def test_a_new_folder_holds_the_same_evaluator_however_its_prompts_are_saved(name, tmp_path):
    file = new(name, tmp_path)
    for prompt in (tmp_path / "prompts").iterdir():
        prompt.write_bytes(prompt.read_text().replace("\n", " \r\n").encode("utf-8-sig"))
    assert load(file) == load(name)


def test_a_prompt_or_a_model_makes_a_new_version_and_an_address_or_a_price_does_not(tmp_path):
    def settings(text):
        (tmp_path / "e.yaml").write_text(f"kind: annotator\nprompts: .\nmodel: {{{text}}}")
        return load(str(tmp_path / "e.yaml")).settings()

    first = settings("name: a")
    assert settings("name: a, url: 'http://127.0.0.1:1/v1', price: {input: 1, output: 1}") == first
    assert settings("name: b") != first
    assert settings("name: a, temperature: 0") != first
    (tmp_path / "system.md").write_text("Be strict.")
    assert settings("name: a") != first


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("sistem.md", "Hello", "Did you mean 'system.md'"),
        ("system.md", "One\n{% if %}", "system.md, line 2"),
        ("system.md", "{{ rubrik.task }}", "no variable 'rubrik'"),
        ("system.md", "{{ rubric.tsak }}", "line 1: rubric has no 'tsak'. Did you mean 'task'"),
        ("system.md", "{% include 'rubrik.md' %}", "no prompt 'rubrik.md'"),
        ("system.md", "\n", "is empty"),
        ("system.md.txt", "Hello", "Did you mean 'system.md'"),
    ],
)
def test_a_faulty_prompt_is_refused_before_any_call(tmp_path, name, text, message):
    file = new(NAMES[1], tmp_path)
    (tmp_path / "prompts" / name).write_text(text)
    with pytest.raises(BadInput, match=message):
        load(file)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("annotator", "annotator:API/MODEL"),
        ("cross-check:openai/a", "API/MODEL,API/MODEL,API/MODEL"),
        ("annotator:gemini/a", "'openai' or 'anthropic'"),
        ("anotator:openai/a", "Did you mean 'annotator'"),
    ],
)
def test_a_faulty_name_says_what_to_write(name, message):
    with pytest.raises(BadInput, match=message):
        load(name)


@pytest.mark.parametrize("name", NAMES)
def test_every_shipped_prompt_can_be_added_to_and_its_folder_names_the_evaluator(name, tmp_path):
    new(name, tmp_path)
    for prompt in (tmp_path / "prompts").iterdir():
        prompt.write_text(prompt.read_text() + "Be strict.")
    loaded = load(str(tmp_path))
    assert set(loaded.prompts) == set(loaded.prompt_names())


def test_a_folder_that_holds_an_evaluator_is_left_as_it_was(tmp_path):
    (tmp_path / "evaluator.yaml").write_text("mine")
    result = CliRunner().invoke(main, ["evaluator", "new", NAMES[0], str(tmp_path)])
    assert "already holds" in result.stderr
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("kind: cross_check", "Did you mean 'cross-check'"),
        ("kind: annotator\nmodel: openai/a", "line 2: model: should hold fields"),
    ],
)
def test_a_faulty_file_says_what_to_write(tmp_path, text, message):
    (tmp_path / "evaluator.yaml").write_text(text)
    with pytest.raises(BadInput, match=message):
        load(str(tmp_path))


@pytest.mark.parametrize("kind", WATCHERS.values())
def test_a_version_holds_every_prompt_that_is_included(kind):
    prompts = kind.behaviour()["prompts"]
    assert set(re.findall(r'{% include "(.+?)"', "".join(prompts.values()))) <= prompts.keys()
