"""MATNet reads DAVIS's folders, and a flow for each pair of frames."""

from mqc.export.layout import MOTION_MAPS, Content, Layout, Naming, Tree, sequence_lists
from mqc.export.mask_formats import davis_palette
from mqc.export.splits import frames_by_split
from mqc.footage.source import TRAIN, VAL

LAYOUT = Layout(
    purpose="MATNet",
    naming=Naming.NUMBERED,
    needs_masks=True,
    index=sequence_lists,
    required_splits=(TRAIN, VAL),
    trees=(
        Tree(
            frames=frames_by_split,
            paths={
                Content.IMAGE: "JPEGImages/480p/{sequence}/{stem}.jpg",
                Content.MASK: "Annotations/480p/{sequence}/{stem}.png",
                Content.FLOW_PICTURE: "davis2017-flow/{sequence}/{stem}_{next_stem}.png",
            },
            mask_format=davis_palette,
            last_frame_has_flow=False,
        ),
        MOTION_MAPS,
    ),
)
