"""What every process logs, as text or as a JSON object a line, with secrets taken out."""

import json
import logging
import math
import os
import re
import time
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

from inputs.disk import why_full
from jobs.outages import is_outage

HIDDEN = "[hidden]"
REPEAT_S = 60
# Each match's first group stays.
SECRETS = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        r"((?:/|%2[Ff])(?:login|join|v1(?:/|%2[Ff])media)(?:/|%2[Ff]))[\w:%-]{20,}",
        r"(Bearer )[\w.~+/=-]{16,}",
        r"(keepset_|whsec_)[\w+/=-]{32,}",
        r"(://[^\s/:@]*:)[^\s/]+(?=@)",
        r"(-----BEGIN [A-Z ]*PRIVATE KEY-----).*?(?=-----END|$)",
    )
]
SECRET_VARIABLE = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD|PASSPHRASE)$")
# Hiding a shorter value would garble ordinary words.
SHORTEST_SECRET = 8
OURS = (
    *("keepset", "web", "exports", "operations", "audits", "batches", "contests", "evaluators"),
    *("reviews", "judgments", "checks", "episodes", "rubrics", "records", "accounts", "jobs"),
    "inputs",
)
BUILT_IN = {*vars(logging.makeLogRecord({})), "message", "asctime"}

request_id: ContextVar[str] = ContextVar("request_id", default="")


def without_secrets(text: str) -> str:
    for name, value in os.environ.copy().items():
        if SECRET_VARIABLE.search(name) and len(value.strip()) >= SHORTEST_SECRET:
            text = text.replace(value.strip(), HIDDEN)
    for pattern in SECRETS:
        text = pattern.sub(rf"\1{HIDDEN}", text)
    return text


class AsText(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return without_secrets(super().format(record))


class AsJson(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        # Objects are left out: Django attaches the whole request, and Celery a task's arguments.
        extra = {
            name: value
            for name, value in vars(record).items()
            if name not in BUILT_IN and isinstance(value, str | int | float)
        }
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "process": record.process,
            "message": record.getMessage(),
            "request_id": request_id.get() or None,
            "exception": self.formatException(record.exc_info) if record.exc_info else None,
        }
        return json.dumps(
            {
                name: without_secrets(value) if isinstance(value, str) else value
                for name, value in (line | extra | line).items()
                if value is not None
            }
        )


def is_a_crash(record: logging.LogRecord) -> bool:
    """Other failed requests have a line of ours, which names no path."""
    error = record.exc_info[1] if record.exc_info else None
    return error is not None and not is_outage(error)


class FullDiskInOneLine(logging.Filter):
    """Replaces the tracebacks of a full disk, which come by the thousand, by a line a minute."""

    told_at = -math.inf

    def filter(self, record: logging.LogRecord) -> bool:
        if not (why := record.exc_info and why_full(record.exc_info[1])):
            return True
        if time.monotonic() - self.told_at < REPEAT_S:
            return False
        self.told_at = time.monotonic()
        record.msg, record.args, record.exc_info, record.exc_text = why, (), None, None
        return True


def configuration(form: str, level: str) -> dict[str, Any]:
    """For `logging.config.dictConfig`."""
    # Below these levels, libraries log the addresses that they call, and those can hold secrets.
    theirs = "ERROR" if level == "ERROR" else "WARNING"
    # Celery gives these a handler of its own unless they have one.
    apart = {"handlers": ["stderr"], "propagate": False}
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"text": {"()": AsText}, "json": {"()": AsJson}},
        "handlers": {
            "stderr": {
                "class": "logging.StreamHandler",
                "formatter": form,
                "level": level,
                "filters": [FullDiskInOneLine()],
            }
        },
        "root": {"handlers": ["stderr"], "level": theirs},
        "loggers": {
            **{name: {"level": level} for name in OURS},
            **{name: {"level": "ERROR"} for name in ("django", "urllib3")},
            **{name: dict(apart) for name in ("celery.task", "multiprocessing")},
            "django.request": {"filters": [is_a_crash]},
        },
    }
