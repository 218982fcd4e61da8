"""Compares a folder with the records of the export that wrote it."""

from dataclasses import dataclass
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from inputs.errors import BadInput
from records import envelopes, layout
from records.errors import Invalid, listing, quoted
from records.files import names_under
from records.verifier.archive import read_small
from records.verifier.digests import Fault, digest_in
from records.verifier.shapes import Subject


@dataclass(frozen=True)
class Bundle:
    """The bundle that is being verified, as a file."""

    sha256: str
    signer: Ed25519PublicKey

    def lies_in(self, root: Path) -> bool:
        return digest_in(root, layout.EXPORT_BUNDLE) == self.sha256

    def is_signed_in(self, root: Path) -> bool:
        return not isinstance(digest_in(root, layout.EXPORT_SIGNATURE), Fault) and (
            envelopes.is_signature(
                read_small(root / layout.EXPORT_SIGNATURE),
                of=layout.bundle_message(self.sha256),
                by=self.signer,
            )
        )


class ExportFolder:
    """An export, which must hold the files that it was written with, and no other."""

    def __init__(self, root: Path, bundle: Bundle) -> None:
        self._root = root
        try:
            self._unsigned = set(names_under(root))
        except OSError as error:
            raise BadInput(f"Cannot read {error.filename}: {error.strerror}.") from error
        self._count = len(self._unsigned)
        self._faults: dict[str, Fault] = {}
        # No record can name the bundle that holds it, so a signature beside the bundle does.
        self._note(layout.EXPORT_BUNDLE, is_sound=bundle.lies_in(root))
        self._note(layout.EXPORT_SIGNATURE, is_sound=bundle.is_signed_in(root))

    def compare(self, files: list[Subject]) -> None:
        for file in files:
            self._note(file.name, is_sound=digest_in(self._root, file.name) == file.digest.sha256)

    def conclude(self) -> str:
        faults = self._faults | dict.fromkeys(self._unsigned, Fault.ADDED)
        said = {name: f"{quoted(name)} {fault.value}." for name, fault in faults.items()}
        if faults.get(layout.EXPORT_SIGNATURE) == Fault.CHANGED:
            said[layout.EXPORT_SIGNATURE] += " Or the bundle was: the one does not sign the other."
        if said:
            raise Invalid(
                listing(f"{self._root} does not match its export:", sorted(said.values()))
            )
        return f"{self._root} is the export as it was written: {self._count:,} files, and no other."

    def _note(self, name: str, *, is_sound: bool) -> None:
        self._unsigned.discard(name)
        if not is_sound:
            found = digest_in(self._root, name)
            self._faults[name] = found if isinstance(found, Fault) else Fault.CHANGED
