"""The loss for training and fine-tuning."""

from torch import Tensor
from torch.nn import functional

from mqc.imaging.tensors import rescale


def saliency_loss(logits: Tensor, masks: Tensor) -> Tensor:
    """Binary cross-entropy (Eq. 2 and 4), plus soft IoU so that small objects count as much as large ones."""
    logits = rescale(logits, masks.shape[2:])
    maps = logits.sigmoid()
    overlap = (maps * masks).sum((1, 2, 3))
    union = (maps + masks).sum((1, 2, 3)) - overlap
    return functional.binary_cross_entropy_with_logits(logits, masks) + (1 - (overlap + 1) / (union + 1)).mean()
