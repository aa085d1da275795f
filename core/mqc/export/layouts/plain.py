"""The flows and maps under the frames' own names, for no trainer in particular."""

from mqc.export.layout import Content, Layout, Naming, Tree
from mqc.export.mask_formats import davis_palette
from mqc.export.splits import not_excluded, training_frames

LAYOUT = Layout(
    purpose="your own code, with the frames' own names",
    naming=Naming.OWN,
    trees=(
        Tree(
            frames=not_excluded,
            paths={
                Content.FLOW_PICTURE: "{split_folder}flow/{sequence}/{stem}.png",
                Content.MOTION_SALIENCY: "{split_folder}motion_saliency/{sequence}/{stem}.png",
                Content.COLOR_SALIENCY: "{split_folder}color_saliency/{sequence}/{stem}.png",
            },
        ),
    ),
    label_trees=(
        Tree(
            frames=training_frames,
            paths={
                Content.IMAGE: "{split_folder}frames/{sequence}/{stem}.jpg",
                Content.MASK: "{split_folder}masks/{sequence}/{stem}.png",
            },
            mask_format=davis_palette,
        ),
    ),
)
