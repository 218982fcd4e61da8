"""The columns and words in which people give a verdict."""

from collections.abc import Collection, Mapping
from functools import lru_cache
from types import MappingProxyType

from inputs.tables import Row
from rubrics.answers import Verdict
from rubrics.fields import word_key

# The cell that holds the name of a row's verdict column. No column's name has a space.
HEADING = "verdict heading"


def _asked(words: str) -> list[str]:
    return [f"{prefix}{word}" for word in words.split() for prefix in ("", "is_", "episode_")]


# Columns in which a yes means Keep, those in which it means Reject, and those that do not say.
GOOD = _asked("success successful succeeded good ok pass passed keep valid usable accepted")
BAD = _asked("fail failed failure bad reject rejected discard invalid unusable unsuccessful")
NEUTRAL = ["label", "result", "outcome", "decision", "quality", "rating", "grade", "status"]
HEADINGS = ["verdict", *GOOD, *BAD, *NEUTRAL]

# With a spreadsheet's booleans in German, French, Spanish, Portuguese, Italian and Dutch.
YES = {"true", "yes", "y", "1", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"}
NO = {"false", "no", "n", "0", "falsch", "faux", "falso", "onwaar"}
_MEANINGS: dict[Verdict, str] = {
    "keep": "keep good pass passed ok success successful succeeded accept accepted",
    "rework": "rework",
    "reject": "reject rejected bad fail failed failure unsuccessful discard",
}
WORDS = {word: verdict for verdict, words in _MEANINGS.items() for word in words.split()}
NO_WORDS: Mapping[str, Verdict] = MappingProxyType({})

_key = lru_cache(maxsize=1024)(word_key)


def verdict_columns(columns: Collection[str]) -> list[str]:
    """The columns that are likeliest to hold the verdict. More than one is a doubt."""
    tiers = (["verdict"], GOOD + BAD, NEUTRAL)
    return next(filter(None, ([one for one in tier if one in columns] for tier in tiers)), [])


def is_verdict_word(text: str) -> bool:
    return _key(text) in WORDS


def is_yes_or_no(text: str) -> bool:
    return _key(text) in YES or _key(text) in NO


def meaning(row: Row, words: Mapping[str, Verdict] = NO_WORDS) -> Verdict | None:
    """A column that asks a question says what yes means, and no rubric turns that over."""
    word, heading = _key(row["verdict"]), row[HEADING]
    if heading and is_yes_or_no(word) and (heading in GOOD or heading in BAD):
        return "keep" if (word in YES) == (heading in GOOD) else "reject"
    return words.get(word) or WORDS.get(word)


def verdict_of(row: Row, words: Mapping[str, Verdict]) -> Verdict:
    if verdict := meaning(row, words):
        return verdict
    written = row["verdict"]
    if is_yes_or_no(written):
        raise row.error(
            f"the verdict is {written!r}, which could mean either keep or reject. Name the column "
            "`success` or `failed`, or say what it means under the rubric's label_words."
        )
    remedy = " Or say what it means under the rubric's label_words." if written else ""
    raise row.error(f"the verdict is {written!r}; it should be keep, rework or reject.{remedy}")
