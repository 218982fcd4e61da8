"""The API of a team that labels elsewhere: the queue, its answers, and releases."""
