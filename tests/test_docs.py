"""The manual agrees with the code and with itself."""

import re
from pathlib import Path
from urllib.parse import unquote

from batches.states import MOVES
from tests.needs import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def prose(page: Path) -> str:
    return re.sub(r"^ *```.*?^ *```", "", page.read_text("utf-8"), flags=re.M | re.S)


def anchors(page: Path) -> set[str]:
    """The ids that GitHub gives to a page's headings."""
    headings = re.findall(r"^#+ (.+)$", prose(page), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(link: str, page: Path) -> bool:
    path, _, anchor = unquote(link).partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_every_relative_link_leads_to_a_file_and_a_heading():
    links = [
        (page, link)
        for page in PAGES
        for link in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))
        if ":" not in link
    ]
    broken = [f"{page.relative_to(ROOT)}: {to}" for page, to in links if not resolves(to, page)]
    assert links
    assert broken == []


def test_the_state_diagram_shows_exactly_the_allowed_moves():
    page = (ROOT / "docs/developing/states.md").read_text("utf-8")
    [box] = re.findall(r"state current \{(.*?)\}", page, re.S)
    drawn = {
        (start, end)
        for source, end in re.findall(r"(\w+) --> (\w+)", page)
        for start in (re.findall(r"(\w+) -->", box) if source == "current" else [source])
    }
    assert drawn == {(start, end) for start, ends in MOVES.items() for end in ends}
