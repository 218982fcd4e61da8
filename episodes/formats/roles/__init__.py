"""What each stream is for: inferred from names, shown in words, and open to correction."""

from episodes.formats.roles.channels import channel_roles
from episodes.formats.roles.inference import describe, infer
from episodes.formats.roles.names import is_outcome, role_of, side_of
from episodes.formats.roles.overrides import WORDS, override

__all__ = [
    "WORDS",
    "channel_roles",
    "describe",
    "infer",
    "is_outcome",
    "override",
    "role_of",
    "side_of",
]
