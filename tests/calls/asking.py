import io
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Literal

from PIL import Image
from pydantic import Field

from evaluators.calls.questions import Bounds, Question, ReasonId, Reply, Seconds, Sentences
from evaluators.evidence.pictures import Picture


class Slip(Reply):
    reason: ReasonId
    at_s: Seconds = Field(description="When it shows first.")


class Verdict(Reply):
    verdict: Literal["keep", "reject"]
    slips: list[Slip] = Field(max_length=5)
    note: Sentences | None


KEEP = {"verdict": "keep", "slips": [], "note": None}
# The server reports 1,000 tokens in and 100 out, so each answer costs $0.002.
PRICE = {"input": 1, "output": 10}


def picture(colour="red", size=(64, 48), time_s=0.0, **fields):
    jpeg = io.BytesIO()
    Image.new("RGB", size, colour).save(jpeg, "JPEG")
    return Picture(jpeg.getvalue(), *size, (time_s,), **fields)


def question(**changes):
    bounds = Bounds(10, ("dropped",))
    return replace(Question("look", "Judge.", ("Well?", picture()), Verdict, bounds), **changes)


def rejecting(reason="dropped", at_s=1.0):
    return {"verdict": "reject", "slips": [{"reason": reason, "at_s": at_s}], "note": "It fell."}


def together(count, function):
    with ThreadPoolExecutor(count) as threads:
        return list(threads.map(function, range(count)))
