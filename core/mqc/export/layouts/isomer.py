"""Isomer finds a frame by replacing text in its mask's whole path."""

from mqc.export.layout import MOTION_MAPS, Content, Layout, Naming, Tree
from mqc.export.splits import frames_by_split

LAYOUT = Layout(
    purpose="Isomer",
    naming=Naming.SORTABLE,
    needs_masks=True,
    not_in_paths=("GT", "Frame", "png", "jpg"),
    trees=(
        Tree(
            frames=frames_by_split,
            paths={
                Content.IMAGE: "{split}/{sequence}/Frame/{sequence}_{number}.jpg",
                Content.MASK: "{split}/{sequence}/GT/{sequence}_{number}.png",
                Content.FLOW_PICTURE: "{split}/{sequence}/Flow/{sequence}_{number}.jpg",
            },
            blank_masks=True,
        ),
        MOTION_MAPS,
    ),
)
