"""A label file that came in a request."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.core.files import File

from inputs.errors import BadInput
from inputs.text import printable
from reviews.labels import LabelFile


def read_upload(file: "File[Any]") -> LabelFile:
    """Its errors name the file as its sender did, and no folder of the server's."""
    name = printable(file.name or "labels.csv")
    with TemporaryDirectory() as folder:
        with (copy := Path(folder, "labels.csv")).open("wb") as written:
            written.writelines(file.chunks())
        try:
            labels = LabelFile.read_for_project(copy)
        except BadInput as error:
            raise BadInput(str(error).replace(str(copy), name)) from None
    rows = {
        key: [replace(row, path=Path(name)) for row in same] for key, same in labels.rows.items()
    }
    return replace(labels, name=name, rows=rows)
