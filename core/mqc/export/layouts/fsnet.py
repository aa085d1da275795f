"""FSNet trains on flat folders, and tests on a folder for each sequence."""

from mqc.export.layout import MOTION_MAPS, Content, Layout, Naming, Tree
from mqc.export.splits import every_frame, training_frames

LAYOUT = Layout(
    purpose="FSNet",
    naming=Naming.SORTABLE,
    needs_masks=True,
    trees=(
        Tree(
            frames=training_frames,
            paths={
                Content.IMAGE: "training/{split}/Imgs/{sequence}_{number}.jpg",
                Content.MASK: "training/{split}/ground-truth/{sequence}_{number}.png",
                Content.FLOW_PICTURE: "training/{split}/Flow/{sequence}_{number}.jpg",
            },
            column_prefix="training_",
        ),
        # Its test loader takes every entry of testing/<split> for a sequence.
        Tree(
            frames=every_frame,
            paths={
                Content.IMAGE: "testing/{split}/{sequence}/Frame/{stem}.jpg",
                Content.MASK: "testing/{split}/{sequence}/GT/{stem}.png",
                Content.FLOW_PICTURE: "testing/{split}/{sequence}/OF_FlowNet2/{stem}.jpg",
            },
            last_frame_has_flow=False,
        ),
        MOTION_MAPS,
    ),
)
