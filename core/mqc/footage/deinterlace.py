"""Making an interlaced video frame progressive, with FFmpeg's bwdif."""

from typing import cast

from av import VideoFrame
from av.filter import Graph

FILTER = "bwdif"


def deinterlaced(pair: tuple[VideoFrame, VideoFrame], which: int) -> VideoFrame:
    """One of two consecutive frames, at the time of its first field. The other shows the filter what moves.

    The filter starts afresh each time, so that the picture doesn't depend on what was read before.
    """
    frame = pair[which]
    if not frame.interlaced_frame:
        return frame
    if len({(each.width, each.height, each.format.name) for each in pair}) > 1:
        pair = frame, frame
    graph = Graph()
    source = graph.add(
        "buffer",
        video_size=f"{frame.width}x{frame.height}",
        pix_fmt=frame.format.name,
        time_base="1",
        colorspace=str(int(frame.colorspace)),
        range=str(int(frame.color_range)),
    )
    graph.link_nodes(source, graph.add(FILTER, mode="send_frame"), graph.add("buffersink")).configure()
    for each in (*pair, None):
        graph.push(each)
    return cast(VideoFrame, [graph.pull() for _ in pair][which])
