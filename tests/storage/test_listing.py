"""A listing is whole, or else an outage. It is never a shorter folder."""

import pytest

from inputs.buckets import Unavailable
from inputs.locations import locate

NAMES = [f"{number}.mp4" for number in range(8)]


@pytest.fixture
def folder(bucket):
    bucket.server.objects |= {f"cups/{name}": b"film" for name in NAMES}
    return locate(bucket.address) / "cups"


def test_pages_that_are_empty_but_truncated_hide_nothing(bucket, folder):
    bucket.server.paging = "empty pages"
    assert folder.is_dir()
    assert folder.listing() == ([], NAMES)
    folder.remove()
    assert not bucket.server.objects


def test_a_refused_key_behind_an_empty_page_is_not_taken_for_missing(bucket, folder):
    bucket.server.paging = "empty pages"
    bucket.server.fault = lambda method, key: 403 if method == "HEAD" else None
    with pytest.raises(Unavailable):
        (folder / "0.mp4").is_file()


@pytest.mark.parametrize("paging", ["no token", "same token"])
@pytest.mark.parametrize("action", ["listing", "remove"])
def test_a_truncated_listing_that_cannot_be_continued_is_an_outage(bucket, folder, paging, action):
    bucket.server.paging = paging
    with pytest.raises(Unavailable):
        getattr(folder, action)()


def test_a_response_that_is_no_listing_is_an_outage(bucket, folder):
    bucket.server.paging = "no listing"
    with pytest.raises(Unavailable):
        folder.listing()
