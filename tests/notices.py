"""What people are being told now."""

from web.notices.standing import standing


def showing(project, kind):
    """The texts of the notices of this kind whose cause holds, to customers or builders."""
    told = project.notices.filter(kind=kind, dismissed=False).order_by("-pk")
    return [notice.text for notice in standing(told)]
