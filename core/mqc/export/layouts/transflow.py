"""TransFlow takes a root for each split, and cuts a gray mask at half."""

from mqc.export.layout import MOTION_MAPS, Content, Layout, Naming, Tree
from mqc.export.splits import frames_by_split

LAYOUT = Layout(
    purpose="TransFlow",
    naming=Naming.SORTABLE,
    needs_masks=True,
    trees=(
        Tree(
            frames=frames_by_split,
            paths={
                Content.IMAGE: "{split}/JPEGImages/{sequence}/{stem}.jpg",
                Content.MASK: "{split}/Annotations/{sequence}/{stem}.png",
                Content.FLOW_PICTURE: "{split}/JPEGFlows/{sequence}/{stem}.jpg",
            },
            blank_masks=True,
        ),
        MOTION_MAPS,
    ),
)
