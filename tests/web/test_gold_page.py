import re

from django.db import connection
from django.test.utils import CaptureQueriesContext

from accounts.actions import ensure_project, ensure_user
from records.models import Record
from reviews.actions import request_review
from reviews.models import Gold, Review, Skip
from tests.reviewing import answer_truthfully, post, take
from tests.web.labelling import (
    FAILED,
    KEEP,
    REJECT,
    correction,
    customer,
    label,
    press,
    read,
    url,
    words,
)
from tests.world import RUBRIC

MARKUP = '<b onclick="x">&'


def start(world, count=3, task="bad"):
    world.add(task, count)
    world.run()
    return world.batches[0].public_id


def split_three_ways(world, failure=FAILED):
    ann, bob, cy = map(world.client, ["ann", "bob", "cy"])
    label(world, ann, "reject", failure)
    label(world, bob, *KEEP)
    label(world, cy, *REJECT)


def test_empty_pages_say_what_to_do_next(world):
    world.project = ensure_project("bare", actor=ensure_user("owner"))
    assert "this project has none. Add a dataset" in read(world)
    start(world, 1)
    page = read(world)
    assert "labels become gold by themselves" in page
    assert "agreement is unknown" in page
    assert "No gold matches" in read(world, "gold-episodes")
    assert "No gold has been corrected" in read(world, "gold-corrections")
    assert "Nothing that waits has been skipped" in read(world, "gold-skipped")


def test_votes_appear_only_once_a_review_is_settled(world):
    start(world)
    ann, bob, cy = map(world.client, ["ann", "bob", "cy"])
    label(world, ann, "reject", {**FAILED, "note": "the cup fell"})
    label(world, bob, *KEEP)
    page = read(world)
    assert "3 episodes wait for another expert" in page
    assert "Task not completed" not in page
    assert "the cup fell" not in read(world, "gold-split", reason=FAILED["reason"])

    label(world, cy, *REJECT)
    page = read(world)
    assert "Task not completed critical 3 of 3" in page
    assert "same verdict on 0 of 3 episodes. That is too few for kappa, which needs 17 more" in page
    assert "ann 12.0 s 3 0 of 3" in page
    page = read(world, "gold-split", reason=FAILED["reason"])
    assert page.count("less sure: two against one") == 3
    assert re.search("ann reject Stands.*?the cup fell bob keep.*?cy reject", page)

    again = Review.objects.first()
    request_review(again.episode, rubric=again.rubric, purpose="audit", then="", subject=0)
    assert again.episode.name not in read(world, "gold-split", reason=FAILED["reason"])


def test_kappa_is_shown_once_twenty_episodes_have_two_verdicts(world):
    start(world, 20)
    split_three_ways(world)
    assert "-1.00 agreement, as Fleiss’ kappa" in read(world)


def test_each_count_in_the_pools_opens_on_that_many_episodes(world):
    world.add("good", 2, label="keep,")
    batch = start(world)
    split_three_ways(world)
    assert "Froze 3 episodes as gold" in press(world, "gold-freeze", batch)
    page = customer(world).get(url(world))
    assert "5 gold episodes" in words(page)
    assert "3 less sure" in words(page)
    links = re.findall(r'href="([^"]*/episodes/\?[^"]*)"[^>]*>(\d+)</a>', page.text)
    assert len(links) >= 6
    for address, count in links:
        listed = customer(world).get(address.replace("&amp;", "&"))
        assert len(listed.context["page"]) == int(count), address
    assert customer(world).get(url(world, "gold-episodes", pool="deep")).status_code == 400


def test_a_customer_can_seek_in_the_footage(world):
    start(world, 1)
    split_three_ways(world)
    boss = customer(world)
    page = boss.get(url(world, "gold-split", reason=FAILED["reason"])).text
    [address] = re.findall(r'<video src="([^"]+)"', page)
    part = boss.get(address, headers={"Range": "bytes=4-7"})
    assert (part.status_code, part.getvalue()) == (206, b"ftyp")
    assert boss.get(address.replace("/0.mp4", "/1.mp4")).status_code == 404


def test_what_people_type_stays_text(world):
    world.rubric += f"reasons: [{{id: task_not_completed, critical: true, guidance: '{MARKUP}'}}]"
    world.add("<b>", 1)
    world.run()
    world.batches[0].name = MARKUP
    world.batches[0].save()
    dee = world.client("dee")
    post(dee, take(dee, world.project), "skip", cause="other", note=MARKUP)
    pages = [customer(world).get(url(world, "gold-skipped"))]
    world.project.episodes.update(name=MARKUP)
    split_three_ways(world, {**FAILED, "note": MARKUP, "place": MARKUP, "artifact": MARKUP})
    press(world, "gold-freeze", world.batches[0].public_id)
    boss, gold = customer(world), Gold.objects.first()
    piece = url(world, "gold-piece", gold.pk)
    pages += [
        boss.post(piece, correction(MARKUP, {"reason": MARKUP}, evidence=MARKUP)),
        boss.post(piece, correction("keep", evidence=MARKUP), follow=True),
        boss.get(url(world)),
        boss.get(url(world, "gold-split", reason=FAILED["reason"])),
        boss.get(url(world, "gold-episodes", source=MARKUP, name=MARKUP)),
        boss.get(url(world, "gold-corrections")),
    ]
    for page in pages:
        assert MARKUP in words(page)
        assert not re.search("<b[ >]", page.text)


def test_more_of_everything_takes_no_more_queries(world):
    def grow():
        world.add("bad", 3)
        world.run()
        split_three_ways(world)
        for batch in world.batches:
            press(world, "gold-freeze", batch.public_id)
        press(world, "gold-piece", Gold.objects.latest("pk").pk, **correction("keep"))
        boss, counts = customer(world), []
        for route in ("gold", "gold-split", "gold-episodes", "gold-corrections"):
            with CaptureQueriesContext(connection) as queries:
                assert boss.get(url(world, route, reason=FAILED["reason"])).status_code == 200
            counts.append(len(queries))
        return counts

    assert grow() == grow()


def test_a_bad_sample_size_is_explained(world):
    batch = start(world, 1)
    for count in ["", "0", "-2", "1.5", "many", "100001"]:
        assert "a whole number from 1 to 100,000" in press(world, "gold-draw", batch, count=count)
    assert not world.batches[0].intakes.filter(drawn=True)


def test_one_person_draws_labels_and_freezes(world):
    batch = start(world, 4)
    assert "Drew 3 episodes for experts" in press(world, "gold-draw", batch, count=3)
    assert "Drew 1 episode for experts to label. That is all" in press(
        world, "gold-draw", batch, count=9
    )
    assert "Nothing is left to draw" in press(world, "gold-draw", batch, count=1)
    assert "Nothing to freeze" in press(world, "gold-freeze", batch)
    answer_truthfully(world.client("owner"), world, most=3)
    assert "0 gold 3 settled, not frozen 1 with experts" in read(world, "gold-progress")
    assert "3 gold Draw at random" in press(world, "gold-freeze", batch)
    assert "3 gold 0 settled, not frozen 1 with experts" in read(world, "gold-progress")


def test_worst_first_says_what_it_costs_and_can_be_undone(world):
    batch = start(world, 1)
    for order, worst_first, said in [
        ("worst", True, "worst first. Work so chosen never becomes ranking or sealed gold"),
        ("best", True, "Choose an order"),
        ("random", False, "take this batch in random order"),
    ]:
        assert said in press(world, "gold-order", batch, order=order)
        world.batches[0].refresh_from_db()
        assert world.batches[0].worst_first == worst_first


def test_a_customer_stops_waiting_for_a_second_expert(world):
    start(world, 2)
    world.client("absent")
    label(world, world.client("ann"), *REJECT)
    assert "Settling 2 episodes" in press(world, "gold-stop-waiting")
    assert {world.decided(name) for name in world.tasks} == {("reject", "expert")}
    assert "No episode waits" in press(world, "gold-stop-waiting")


def test_skipped_episodes_show_their_cause_and_go_back(world):
    start(world, 3)
    ann = world.client("ann")
    while assignment := take(ann, world.project):
        post(ann, assignment, "skip", cause="playback", note="all green")
    assert "3 skips" in read(world)
    assert read(world, "gold-skipped").count("it does not play all green ann") == 3
    skip = Skip.objects.first()
    assert "Put back 1 skip." in press(world, "gold-put-back", skip.pk)
    assert take(ann, world.project).subject == skip.review_id
    assert "Nothing to put back" in press(world, "gold-put-back", skip.pk)
    assert "Put back 2 skips." in press(world, "gold-put-back")


def test_a_failed_expert_is_retested_or_waived(world):
    world.rubric = RUBRIC.replace("share: 0", "share: 100%") + "experts: {practice: 1, test: 2}"
    batch = start(world, 3)
    label(world, world.client("ann"), *REJECT)
    press(world, "gold-freeze", batch)
    newcomer = world.client("new")
    ann, new = (ensure_user(name).public_id for name in ("ann", "new"))
    assert "Not yet tested" in read(world)
    assert "First expert, no test" in read(world)
    assert "no test to waive" in press(world, "gold-waive", ann)

    label(world, newcomer, *KEEP)
    assert "Failed with 0%" in read(world)
    assert "In training" in press(world, "gold-retest", new)
    assert "has a test to finish" in press(world, "gold-retest", new)
    label(world, newcomer, *REJECT)
    assert "Passed with 100%" in read(world)

    press(world, "gold-retest", new)
    assert "Waived" in press(world, "gold-waive", new)
    assert Record.objects.filter(kind="qualification").count() == 3
    tested_on = Gold.objects.filter(trials__practice=False).first()
    page = press(world, "gold-piece", tested_on.pk, **correction("keep"))
    assert "new’s test set from wrong gold" in page


def test_gold_of_an_earlier_standard_has_its_own_page(world):
    world.add("good", 2, label="keep,")
    world.run()
    world.labels, world.rubric = {}, RUBRIC + "task: Stack the cups."
    world.run()
    assert "0 gold episodes" in read(world)
    assert "2 gold episodes" in read(world, rubric=1)
    assert customer(world).get(url(world, rubric="x")).status_code == 404


def test_the_page_asks_for_another_expert_only_until_there_are_two(world):
    world.add("good")
    world.run()
    assert "agreement is unknown. Invite an expert" in read(world)
    for name in ("ana", "ben"):
        world.client(name)
    page = read(world)
    assert "agreement is unknown" in page
    assert "Invite an expert" not in page
