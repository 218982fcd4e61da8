"""Files that hold recordings in a format that we do not read, known by their names."""

import re

FORMATS = {
    r"\.mcap\.(gz|lz4)": "an MCAP file compressed by gzip or LZ4",
    r"\.tfrecords?(-\d+-of-\d+)?": "TFRecord with no features.json and dataset_info.json",
    r"\.lance": "Lance",
    r"\.zarr": "Zarr without the data and meta/episode_ends of a replay buffer",
    r"\.rrd": "a Rerun recording",
    r"\.svo2?": "a ZED recording",
    r"\.vrs": "VRS",
    r"\.(mts|m2ts|mpe?g|wmv|flv|ogv|3gp|mxf|h26[45]|hevc)": "another kind of video file",
}


def unsupported_format(name: str) -> str | None:
    """What a file or folder of this name holds, if it is a recording that we do not read."""
    endings = FORMATS.items()
    return next((kind for ending, kind in endings if re.search(f"{ending}$", name.lower())), None)
