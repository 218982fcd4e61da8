import pytest

from accounts.actions import ensure_user
from batches.rework.links import link_originals
from contests.queries import plan_round
from episodes import formats
from episodes.actions import import_episodes
from episodes.formats.episode import Camera
from episodes.formats.sources import Video
from judgments.models import Judgment
from reviews.exposure import advised
from reviews.gold import freeze, keep_for_training, pool_of, retire
from reviews.models import Exposure
from rubrics.actions import publish
from rubrics.schema import Rubric


@pytest.fixture
def rubric(project):
    content = Rubric(task="Stack", reasons=[{"id": "dropped"}])
    return publish(content, project=project, actor=ensure_user("owner"))


@pytest.fixture
def add(rubric, tmp_path):
    def add(name, content, folder="first", **metadata):
        (root := tmp_path / folder).mkdir(exist_ok=True)
        (root / name).write_text(content)
        camera = Camera(name="top", source=Video(path=name))
        source = formats.Episode(root=root, name=name, cameras=[camera], metadata=metadata)
        [episode] = import_episodes([source], project=rubric.project)
        return episode

    return add


def label(episode, rubric):
    said = {"verdict": "keep"}
    return Judgment.objects.create(
        episode=episode, rubric=rubric, source="import", judge="file", content=said, **said
    )


def gold(episode, rubric):
    return freeze([label(episode, rubric)], rubric=rubric, source="test", actor=None)[0]


def test_other_content_in_the_same_place_is_a_rework_and_going_back_makes_no_loop(add):
    first, second = add("take", "one"), add("take", "two")
    assert (second.original, add("take", "one").original) == (first, None)
    assert add("take", "three", "elsewhere").original is None


def test_metadata_names_the_original_by_name_or_digest(add, rubric):
    first = add("take", "one")
    made = [add("take", "two", "out", rework_of="take"), add("b", "3", rework_of=first.digest)]
    assert link_originals(made, rubric) is None
    assert [one.original for one in made] == [first, first]


def test_an_unknown_ambiguous_or_circular_original_gets_a_message(add, rubric):
    add("take", "one"), add("take", "two", "other")
    names = {"a": "nobody", "b": "take", "c": "d", "d": "c"}
    made = [add(name, name, rework_of=original) for name, original in names.items()]
    message = link_originals(made, rubric)
    assert "a has rework_of 'nobody', but no episode" in message
    assert "2 episodes have that name" in message
    assert "d has rework_of 'c', but that episode was made from this one" in message
    assert [one.original for one in made] == [None, None, made[3], None]


def test_a_lineage_falls_in_one_pool_whichever_becomes_gold_first(add, rubric):
    pools = set()
    for n in range(12):
        first = add(f"take{n}", f"one{n}")
        halves = [add(f"{half}{n}", f"{half}{n}", rework_of=first.name) for half in "ab"]
        link_originals(halves, rubric)
        foreseen = pool_of(first, rubric)
        frozen = [gold(one, rubric) for one in (halves[0], first, halves[1])]
        assert {one.placement.pool for one in frozen} == {foreseen}
        pools.add(foreseen)
    assert len(pools) > 1


def test_a_copy_of_sealed_gold_cannot_train_and_retires_with_it(add, rubric):
    first, copy = add("take", "one"), add("copy", "two", rework_of="take")
    rubric.project.placements.create(content=first.content, pool="sealed")
    link_originals([copy], rubric)
    assert not keep_for_training(copy, rubric)
    retire([gold(copy, rubric)])
    assert pool_of(first, rubric) == "retired"


def test_gold_is_not_linked_into_another_pool(add, rubric):
    first, copy = add("take", "one"), add("copy", "two", rework_of="take")
    for episode, pool in ((first, "sealed"), (copy, "training")):
        rubric.project.placements.create(content=episode.content, pool=pool)
    assert "another pool" in link_originals([copy], rubric)
    assert copy.original is None


def test_advice_on_the_original_is_advice_on_its_rework(add, rubric):
    first, second, reader = add("take", "one"), add("take", "two"), ensure_user("owner")
    Exposure.objects.create(person=reader, episode=first)
    word = label(second, rubric)
    assert advised([word], importer=reader) == {word.pk}


@pytest.mark.parametrize("scope", ["pool", "groups"])
def test_the_parts_of_one_recording_are_one_draw_of_sealed_gold(add, rubric, scope):
    content = Rubric(task="Stack", reasons=[{"id": "dropped"}], gold={"scope": scope})
    rubric = publish(content, project=rubric.project, actor=ensure_user("owner"))
    first, other = add("take", "one"), add("other", "two")
    for episode in (first, other):
        episode.group = episode.name
        episode.save()
        rubric.project.placements.create(content=episode.content, pool="sealed")
    halves = [add(half, half, rework_of="take") for half in "ab"]
    halves[0].group = "named by the pipeline"
    link_originals(halves, rubric)
    frozen = [gold(one, rubric) for one in (first, *halves, other)]
    assert plan_round(frozen, rubric).gold_keeps.have == 2
