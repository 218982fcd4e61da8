"""A folder that describes its own episodes, in `keepset.yaml`, `keepset.json` or `manifest.csv`."""

from episodes.formats.manifest.reader import find_manifest, is_manifest, read_manifest

__all__ = ["find_manifest", "is_manifest", "read_manifest"]
