"""Telling a full disk from other errors, whichever library meets it."""

import errno
import sqlite3

REMEDY = "Nothing is lost. Free some space, then try again."
# Customers and judges may see it, so it names no file.
DISK_FULL = f"A disk that Keepset writes to is full. {REMEDY}"
# SQLite gives the second when it cannot extend the index of its write-ahead log.
SQLITE_CODES = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMSIZE)
POSTGRES_STATE = "53100"


def is_disk_full(error: BaseException | None) -> bool:
    return why_full(error) is not None


def why_full(error: BaseException | None) -> str | None:
    """Returns the operator's message if a full disk lies behind this error, and else None."""
    if error is None:
        return None
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        what = error.filename or "a file"
    elif (
        getattr(error, "sqlite_errorcode", None) in SQLITE_CODES
        or getattr(error, "sqlstate", None) == POSTGRES_STATE
    ):
        what = "the database"
    else:
        return why_full(error.__cause__ or error.__context__)
    return f"Cannot write {what}: the disk is full. {REMEDY}"
