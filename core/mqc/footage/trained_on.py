"""Whether weights were trained on a sequence. DAVIS's `boat` and anyone else's are told apart by their pictures."""

import re
from collections.abc import Collection, Iterable
from contextlib import closing, suppress

import numpy as np

from mqc.errors import FootageError
from mqc.footage.discover import dataset_root
from mqc.footage.source import Source
from mqc.footage.survey import open_reader
from mqc.imaging.arrays import Picture
from mqc.imaging.geometry import Size, resize

# `picture_hash` of the first frame of each DAVIS sequence that the shipped motion weights list.
DAVIS_HASHES = {
    "bear": 0xFB1BFCB1FE7AF431DE3DCF8DADECF189,
    "boat": 0xFFFF61FD4657FB800E3C739CF1F671D9,
    "breakdance-flare": 0x8D26B905FD31FE21F631F460E3F4FE40,
    "car-turn": 0xF900FC82FA737E3BEC33FFF3FF80FF80,
    "dance-jump": 0xBD66B2C2E3D2E780D780B2C0F078F86C,
    "dog-agility": 0x8B5C8B508B4C9B4CD70CE70D7E5CA990,
    "drift-turn": 0xAB6E866FB4AA26DB66C07FB86D39CC90,
    "hike": 0xFC41FF82FF639C6094709A7AF830F0B0,
    "horsejump-low": 0xC054C654534ACACCD38DF1CDF5C3F680,
    "kite-walk": 0xF990FC90BC70FE70FF70F668F2ACFD00,
    "lucia": 0xE8E3A912ED450CF4584B73AF7C5675A7,
    "mallard-fly": 0x4795EC7EEDDFB67D76ED9634E7A3F9B1,
    "motocross-bumps": 0xF27278B0EE240C14FA01FA07B1BDED96,
    "paragliding": 0xFFE0FFC0FE93D83871C0ED08DAC8F710,
    "rhino": 0x4EE075C07D036B49495D4BF979A44C80,
    "rollerblade": 0xB4B0B4A8F4A4F60CB358BB009E30F830,
    "scooter-gray": 0x5694D685D7A5EDA1BE6FB8C4ED41CD30,
    "stroller": 0x23E1A6E46AE5C9E3C986F594F1D7EC00,
    "swing": 0xD7542E206E94C7B0DD909018DCC9BD6C,
    "train": 0xBB29AB46A861AE736253702E78263F10,
}
_MOST_DIFFERING_BITS = 14
_DAVIS_FOLDER = re.compile(r"davis([ _-]?(20)?1[679])?([ _-](train|val|trainval|test|480p))*", re.I)


def picture_hash(picture: Picture) -> int:
    """Which of 16×8 cells are brighter than the one to their left. It survives scaling and compression."""
    cells = resize(picture.mean(2, dtype=np.float32), Size(17, 8))
    return int.from_bytes(np.packbits(cells[:, 1:] > cells[:, :-1]).tobytes())


def listed_name(source: Source) -> str:
    """How weights list a sequence: by its name, which says whose it is where DAVIS has one like it."""
    hashes = []
    with closing(open_reader(source)) as reader, suppress(FootageError):  # A damaged start may be out of the range.
        hashes = [picture_hash(frame.thumbnail) for frame in reader.scan(0, 1)]
    for name, known in DAVIS_HASHES.items():
        if any((known ^ first).bit_count() <= _MOST_DIFFERING_BITS for first in hashes):
            return f"DAVIS/{name}"
    if source.name not in DAVIS_HASHES:
        return source.name
    # Copies that lack their first frames are known by their data set's folder.
    root = dataset_root(source.path)
    return f"{'DAVIS' if _DAVIS_FOLDER.fullmatch(root.name if root else source.dataset or '') else 'own'}/{source.name}"


def is_listed(source: Source, lists: Iterable[Collection[str]]) -> bool:
    """Each of `lists` is one weights file's."""
    name = listed_name(source)
    bare = name.rpartition("/")[2]
    for names in lists:
        # The first release's weights, and those fine-tuned from them, list DAVIS's sequences by bare names.
        bare_are_davis = all(each in names for each in DAVIS_HASHES)
        if name in names or (bare in names and not (bare_are_davis and name.startswith("own/"))):
            return True
    return False
