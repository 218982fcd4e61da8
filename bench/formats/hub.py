"""Time and memory of fetching from a stand-in for the Hub, at one and ten times the files."""

import os
import resource
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from inputs.hub.address import Address
from inputs.hub.copies import Copy, look_up
from tests.hub import stand_in


def main() -> None:
    stand_in.PAGE = 1000
    hub, address = stand_in.Hub(), Address("lab/cups")
    os.environ.update(HF_ENDPOINT=hub.url, HF_TOKEN=stand_in.TOKEN)
    for count in (100, 1000):
        hub.commit({f"videos/{n}.mp4": b"%1000d" % n for n in range(count)})
        with TemporaryDirectory() as folder:
            copy = Copy.of(address, Path(folder), Path(folder))
            for turn in ("first", "again"):
                began = time.process_time()
                fetched = copy.update(look_up(address, False), False, lambda *_: None)
                peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
                took = time.process_time() - began
                print(f"{count} files, {turn}: {fetched} fetched, {took:.2f} s CPU, {peak:.0f} MB")


if __name__ == "__main__":
    main()
