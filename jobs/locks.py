"""Locks that many readers may share. A row's shared lock would let them starve a writer."""

from zlib import crc32

from django.db import connection


def lock(kind: str, number: int, *, shared: bool = False) -> None:
    """Takes a lock until the transaction ends. On SQLite, each has the database to itself."""
    if connection.vendor == "postgresql":
        take = "pg_advisory_xact_lock_shared" if shared else "pg_advisory_xact_lock"
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT {take}(%s, %s)", [crc32(kind.encode()) >> 1, number % 2**31])
