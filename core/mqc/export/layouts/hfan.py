"""HFAN reads flat folders, with class labels for masks."""

from mqc.export.layout import MOTION_MAPS, Content, Layout, Naming, Tree
from mqc.export.mask_formats import class_labels
from mqc.export.splits import frames_by_split
from mqc.footage.source import TRAIN, VAL

LAYOUT = Layout(
    purpose="HFAN",
    naming=Naming.NUMBERED,
    needs_masks=True,
    split_folders=("frame/{split}", "flow/{split}", "mask/{split}"),
    required_splits=(TRAIN, VAL),
    trees=(
        Tree(
            frames=frames_by_split,
            paths={
                Content.IMAGE: "frame/{split}/{sequence}_{stem}.jpg",
                Content.MASK: "mask/{split}/{sequence}_{stem}.png",
                Content.FLOW_PICTURE: "flow/{split}/{sequence}_{stem}.jpg",
            },
            mask_format=class_labels,  # Its loss ignores 255.
        ),
        MOTION_MAPS,
    ),
)
