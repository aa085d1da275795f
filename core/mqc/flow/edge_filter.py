"""A blur that stops at a picture's color edges."""

from collections.abc import Iterator, Sequence

from torch import Tensor

_REFERENCE_PIXELS = 512 * 288


def color_likeness(frames: Tensor, distances: Sequence[int], color_scale: float) -> Iterator[Tensor]:
    """For each distance, across and then down: how alike two pixels that far apart are, from 0 to 1.

    The distances are in pixels at 512×288, and follow the frames' size. `color_scale` is in gray levels.
    """
    colors = frames.float().contiguous()
    scale = (frames.shape[2] * frames.shape[3] / _REFERENCE_PIXELS) ** 0.5
    for distance in distances:
        for axis in (3, 2):
            step = min(max(round(distance * scale), 1), frames.shape[axis] - 1)
            length = colors.shape[axis] - step
            apart = (colors.narrow(axis, step, length) - colors.narrow(axis, 0, length)).abs_().sum(1, keepdim=True)
            # The limit keeps products clear of denormal numbers, on which a CPU crawls.
            yield apart.mul_(-1 / (3 * color_scale)).clamp_(min=-16).exp_()


def weighted_mean(sums: Tensor, likenesses: Sequence[Tensor]) -> Tensor:
    """`sums` holds weighted values, with their weights as the last channel. Each pixel gets its like's mean."""
    for position, likeness in enumerate(likenesses):
        axis = 3 - position % 2
        length, before = likeness.shape[axis], sums
        step = sums.shape[axis] - length
        sums = before.clone()
        sums.narrow(axis, 0, length).addcmul_(before.narrow(axis, step, length), likeness)
        sums.narrow(axis, step, length).addcmul_(before.narrow(axis, 0, length), likeness)
    return sums[:, :-1] / sums[:, -1:]
