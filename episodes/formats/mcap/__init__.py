"""MCAP logs, an episode each. Imported only when one is met, since its libraries load slowly."""

from episodes.formats.mcap.cameras import read_stills
from episodes.formats.mcap.reader import read_mcap
from episodes.formats.mcap.series import read_topic

__all__ = ["read_mcap", "read_stills", "read_topic"]
