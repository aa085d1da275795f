"""TMO reads DAVIS's folders, with the flows beside them."""

from mqc.export.layout import MOTION_MAPS, Content, Layout, Naming, Tree, sequence_lists
from mqc.export.mask_formats import davis_palette
from mqc.export.splits import frames_by_split
from mqc.footage.source import TRAIN, VAL

LAYOUT = Layout(
    purpose="TMO and FakeFlow",
    naming=Naming.NUMBERED,
    needs_masks=True,
    defaults={"camera": False},  # docs/results.md has the gain.
    index=sequence_lists,
    required_splits=(TRAIN, VAL),
    trees=(
        Tree(
            frames=frames_by_split,
            paths={
                Content.IMAGE: "JPEGImages/480p/{sequence}/{stem}.jpg",
                Content.MASK: "Annotations/480p/{sequence}/{stem}.png",
                Content.FLOW_PICTURE: "JPEGFlows/480p/{sequence}/{stem}.jpg",
            },
            mask_format=davis_palette,  # It reads 255 as background.
            blank_masks=True,
        ),
        MOTION_MAPS,
    ),
)
