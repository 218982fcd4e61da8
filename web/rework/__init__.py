"""The work list, and the page on which a customer confirms an episode's fixes."""
