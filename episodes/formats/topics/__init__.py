"""Logs of messages on topics: MCAP files and ROS bags, an episode each.

Imported only when one is met, since its libraries load slowly.
"""

from episodes.formats.topics.cameras import read_stills
from episodes.formats.topics.reader import read_bag
from episodes.formats.topics.series import read_topic

__all__ = ["read_bag", "read_stills", "read_topic"]
