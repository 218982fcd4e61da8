"""Every linked count opens a list of as many. Links are found by crawling, so none is listed."""

import re
from collections import deque
from urllib.parse import parse_qs, urlsplit

from django.urls import resolve

from accounts.actions import ensure_user
from accounts.models import Role
from batches.gold import correct_gold, draw_gold
from batches.models import IntakeSummary
from batches.rejudging import ask_to_rejudge
from batches.rework.actions import confirm
from batches.rework.fixes import Trim
from batches.rulings import overrule
from reviews.models import Gold
from rubrics.actions import publish
from rubrics.answers import Answer, Failure
from tests.auditing import convict, seat, submit, vote
from tests.footage import scene, write_video
from tests.markup import links
from tests.web.labelling import url, words
from tests.world import video

# A whole number that is no part of a name, a date, a time or a share.
COUNT = re.compile(r"(?<![\w.:/-])(\d[\d,]*)(?![\w.:/%–-]| (?:s|min|h|days)\b)")
NAMING = re.compile(r"\b(?:version|record|round|rubric|fixes) \d+|\(\d+\)", re.IGNORECASE)
# Their links' numbers count nothing that is listed: a certificate's sample, and a file's size.
NO_LISTS = {"contest-certificate", "export-zip"}
FAILED = Answer(verdict="reject", failures=[Failure(reason="task_not_completed")], evidence="No.")


def enrich(world):
    """A panel, rulings, a fix, a correction, a replaced episode, a draw for gold and an alarm."""
    owner = ensure_user("owner")
    [builder] = seat(world, "ann")
    world.add("good")
    write_video(world.data / f"{list(world.tasks)[-1]}.mp4", scene(30, seed=500))
    cut = list(world.tasks)[-1]
    ruled, replaced, *_ = submit(world, good=3, bad=2, unclear=1)
    vote(world, builder)
    lost = Failure(reason="poor_execution", severity="medium", end_s=0.2, fix="trim")
    for name in (cut, ruled):
        overrule(world.intake(name), Answer(verdict="rework", failures=[lost]), actor=owner)
    confirm(world.intake(cut), [Trim(start_s=0.5)], actor=owner)
    correct_gold(
        Gold.objects.filter(rounds__pool="ranking", judgment__verdict="keep")[0],
        FAILED,
        actor=owner,
    )
    (world.data / f"{replaced}.mp4").write_bytes(video(501))
    checked, *_ = submit(world, good=1, bad=1)
    vote(world, builder)
    draw_gold(world.intake(checked).batch, 3)
    [again] = submit(world, unclear=1)
    vote(world, builder)
    convict(world.project.versions.get(digest=builder.digest).seats.get())
    return owner, again


def vary(summaries):
    """Give them origins, claims and flags, which these plain videos lack."""
    for n, summary in enumerate(summaries):
        flagged = (
            {"flagged": "|poor_execution|", "flags": "|idle|", "badness": 2} if n % 5 == 0 else {}
        )
        origins = {"operator": "ab"[n % 2], "claimed": n % 3 > 0, "session": f"s{n % 2}"}
        IntakeSummary.objects.filter(pk=summary.pk).update(**origins, **flagged)


def count_in(link):
    if titled := re.fullmatch(r"([\d,]+) (?:episodes?|of [\d,]+)", link.title):
        return int(titled[1].replace(",", ""))
    found = COUNT.search(NAMING.sub("", link.text))
    return found and int(found[1].replace(",", ""))


def crawl(client, start):
    """Each linked count, with the length of its list, and each page's text.

    A route is read for links once for each set of parameters, and a list of episodes only once.
    """
    waiting, seen, lengths, counts, texts = deque([start]), set(), {}, [], {}
    while waiting:
        page = client.get(address := waiting.popleft())
        assert page.status_code in (200, 302), address
        if not page["Content-Type"].startswith("text/html"):
            continue
        texts[address] = page.text
        for link in links(page.text, address):
            parts = urlsplit(link.address)
            if not parts.path.startswith(start):
                continue
            route = resolve(parts.path).url_name
            if (count := count_in(link)) is not None and route not in NO_LISTS:
                if link.address not in lengths:
                    lengths[link.address] = length_of(client.get(link.address))
                counts.append((address, link, count, lengths[link.address]))
            asked = parse_qs(parts.query)
            kind = (
                route
                if route in ("episodes", "episode")
                else (route, *asked, *asked.get("basis", ()))
            )
            if kind not in seen and not parts.path.endswith((".zip", ".csv", ".jsonl", "/queue/")):
                seen.add(kind)
                waiting.append(link.address)
    return counts, texts


def length_of(response):
    context = response.context or {}
    if "page" not in context:
        return None
    # Audits list no miss that is before experts again, and say how many those are.
    return context["page"].paginator.count + context.get("withheld", 0)


def test_every_linked_count_opens_as_many_and_no_page_shows_a_reasons_id(world, monkeypatch):
    owner, again = enrich(world)
    batch = world.intake(again).batch
    changed = batch.rubric.definition.model_copy(update={"seats": 2})
    ask_to_rejudge(
        [batch], rubric=publish(changed, project=world.project, actor=owner), actor=owner
    )
    world.settle()
    vary(world.project.summaries.order_by("pk"))
    # As whoever starts a project is. Some of the panel's decisions pass for pending with them.
    client, start = world.client("both", Role.CUSTOMER, Role.EXPERT), url(world, "project")
    assert client.get(start).context["proofs"].hidden
    assert world.project.summaries.filter(current=False).count() >= 2

    monkeypatch.setattr("web.episodes.pages.PER_PAGE", 3)
    counts, texts = crawl(client, start)
    wrong = [
        f"{link.text.strip()!r} on {page} opens {length} at {link.address}".replace(start, "/")
        for page, link, count, length in counts
        if count != length
    ]
    assert not wrong, "\n".join(wrong)
    routes = {resolve(urlsplit(page).path).url_name for page, *_ in counts}
    assert routes >= {"project", "causes", "losses", "claims", "checks", "gold", "rework"}

    # Ids belong in code, in the rubric's own text, and in signed words.
    verbatim = re.compile(r"<(code|pre|textarea|script)\b.*?</\1>", re.DOTALL)
    shown = {page: re.sub(r"<[^>]*>", " ", verbatim.sub("", text)) for page, text in texts.items()}
    ids = re.compile(r".{0,60}(?:task_not_completed|poor_execution)")
    assert {page: found for page, text in shown.items() if (found := ids.findall(text))} == {}

    assert "now with experts" in texts[start]
    assert "a panel is certified" not in texts[start]
    certificate = next(page for page in texts if "certificate" in page)
    for page in (
        start,
        certificate,
        url(world, "rubric"),
        url(world, "export-file", "report.html"),
    ):
        assert set(re.findall(r"[Aa]t most ([\d.]+%)", words(client.get(page)))) == {"40%"}, page
