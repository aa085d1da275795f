"""Which way a flow file leads, by its name."""

import re
from collections.abc import Collection, Sequence

_PAIR = re.compile(r"(.*?(\d+))\D+(\d+)\D*")
# The short ones count only at the end, as elsewhere they may name a camera or a take.
_BACKWARD = re.compile(r"(?<![a-z])(?:(?:b|bw|back)$|(?:bwd|backwards?)(?![a-z]))", re.I)


def forward_flows(names: Sequence[str], frame_stems: Collection[str]) -> dict[str, str]:
    """Of the names, those of flows to the next frame, each with its part that names the frame it starts from."""
    own = set(frame_stems)
    starts = _forward_pairs([name for name in names if name not in own])
    if starts is None:
        starts = {name: name for name in names}
    if any(map(_BACKWARD.search, own)):
        return starts
    return {name: start for name, start in starts.items() if not _BACKWARD.search(name)}


def _forward_pairs(names: Sequence[str]) -> dict[str, str] | None:
    """`00003_00004` is frame 3's. None unless both numbers count frames, which they don't in `cam1_00002`."""
    pairs = {name: pair for name in names if (pair := _PAIR.fullmatch(name))}
    ends = {name: (int(pair[2]), int(pair[3])) for name, pair in pairs.items()}
    places = {number: place for place, number in enumerate(sorted({end for both in ends.values() for end in both}))}
    steps = {name: places[second] - places[first] for name, (first, second) in ends.items()}
    chained = {end for name, step in steps.items() if abs(step) == 1 for end in ends[name]}
    if not pairs or 0 in steps.values() or chained != places.keys():
        return None
    return {name: pairs[name][1] for name, step in steps.items() if step == 1}
