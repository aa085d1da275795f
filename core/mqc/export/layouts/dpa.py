"""DPA and GSANet read flat folders, and take a file's name up to the first underscore for its sequence."""

from mqc.export.layout import MOTION_MAPS, Content, Layout, Naming, Tree
from mqc.export.splits import frames_by_split

LAYOUT = Layout(
    purpose="DPA and GSANet",
    naming=Naming.SORTABLE,
    needs_masks=True,
    not_in_names=("_",),
    trees=(
        Tree(
            frames=frames_by_split,
            paths={
                Content.IMAGE: "{split}/RGB/{sequence}_{number}.jpg",
                Content.MASK: "{split}/GT/{sequence}_{number}.png",
                Content.FLOW_PICTURE: "{split}/FLOW/{sequence}_{number}.jpg",
            },
            blank_masks=True,
            least_frames=4,  # It draws four reference frames.
        ),
        MOTION_MAPS,
    ),
)
