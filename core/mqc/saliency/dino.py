"""DINOv2 small (Oquab et al. 2023), from its published weights.

transformers has it too, but takes two seconds to import, and on a CPU runs it at little over half this speed.
"""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from mqc.errors import ModelError
from mqc.models.hub import DINOV2
from mqc.saliency.blocks import self_attention

PATCH = 14
LAYERS = (6, 9, 12)
_CHANNELS, _HEADS = 384, 6
FEATURE_CHANNELS = _CHANNELS * len(LAYERS)
_TRAINED_GRID = 37
_EPSILON = 1e-6
_MKL_IS_SLOW = torch.backends.cpu.get_cpu_capability() == "AVX512" and torch.backends.mkl.is_available()  # type: ignore[no-untyped-call]


class _Linear(nn.Linear):
    def forward(self, tokens: Tensor) -> Tensor:
        tokens = tokens.to(self.weight.dtype)
        if tokens.is_cpu and tokens.dtype == torch.float32 and _MKL_IS_SLOW:
            # torch would use MKL, which on AMD's processors leaves AVX-512 unused.
            return super().forward(tokens.to_mkldnn()).to_dense()
        return super().forward(tokens)


class _Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(_CHANNELS, _EPSILON), nn.LayerNorm(_CHANNELS, _EPSILON)
        self.qkv, self.mix = _Linear(_CHANNELS, 3 * _CHANNELS), _Linear(_CHANNELS, _CHANNELS)
        self.widen, self.narrow = _Linear(_CHANNELS, 4 * _CHANNELS), _Linear(4 * _CHANNELS, _CHANNELS)

    def forward(self, tokens: Tensor) -> Tensor:
        """The tokens stay in fp32, whatever the layers' precision."""
        tokens = torch.add(tokens, self.mix(self_attention(self.qkv(self.norm1(tokens)), _HEADS)))
        return tokens.add_(self.narrow(functional.gelu(self.widen(self.norm2(tokens)))))


class Backbone(nn.Module):
    """Normalized (B, 3, H, W) to (B, FEATURE_CHANNELS, H / 14, W / 14)."""

    def __init__(self, folder: Path, precision: torch.dtype = torch.float32) -> None:
        super().__init__()
        with torch.device("meta"):
            self.embed = nn.Conv2d(3, _CHANNELS, PATCH, PATCH)
            self.class_token = nn.Parameter(torch.empty(1, 1, _CHANNELS))
            self.positions = nn.Parameter(torch.empty(1, _CHANNELS, _TRAINED_GRID, _TRAINED_GRID))
            self.blocks = nn.ModuleList(_Block() for _ in range(max(LAYERS)))
        try:
            published = load_file(folder / "model.safetensors")
        except (OSError, SafetensorError) as error:
            raise ModelError(f"Can't load DINOv2 from {folder}: {error}. {DINOV2.how_to_supply}") from error
        try:
            self.load_state_dict(_renamed({name: each.float() for name, each in published.items()}), assign=True)
        except (KeyError, RuntimeError) as error:
            raise ModelError(f"{folder} holds another model than DINOv2 small. {DINOV2.how_to_supply}") from error
        for layer in self.modules():
            if isinstance(layer, nn.Linear | nn.Conv2d):
                layer.to(precision)
        self.requires_grad_(False).eval()
        self._positions_at = lru_cache(32)(self._resampled_positions)

    def forward(self, images: Tensor) -> Tensor:
        patches = self.embed(images.to(self.embed.weight.dtype))
        grid = patches.shape[2:]
        tokens = (patches + self._positions_at(grid)).flatten(2).transpose(1, 2)
        tokens, taken = torch.cat([self.class_token.expand(len(images), -1, -1), tokens], 1), []
        for layer, block in enumerate(self.blocks, 1):
            tokens = block(tokens)
            if layer in LAYERS:
                taken.append(functional.layer_norm(tokens[:, 1:], (_CHANNELS,)))
        return torch.cat(taken, 2).transpose(1, 2).reshape(len(images), -1, *grid)

    def _resampled_positions(self, grid: tuple[int, int]) -> Tensor:
        with torch.inference_mode(False):
            return functional.interpolate(self.positions, grid, mode="bicubic")


def _renamed(published: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Query, key and value become one layer, and each layer scale is folded into the layer before it."""
    positions = published["embeddings.position_embeddings"]
    tensors = {
        "class_token": published["embeddings.cls_token"] + positions[:, :1],
        "positions": positions[:, 1:].view(1, _TRAINED_GRID, _TRAINED_GRID, -1).permute(0, 3, 1, 2),
    }
    for part in ("weight", "bias"):
        tensors[f"embed.{part}"] = published[f"embeddings.patch_embeddings.projection.{part}"]
        for index in range(max(LAYERS)):
            theirs, ours = f"encoder.layer.{index}.", f"blocks.{index}."
            inputs = [published[f"{theirs}attention.attention.{name}.{part}"] for name in ("query", "key", "value")]
            tensors[f"{ours}qkv.{part}"] = torch.cat(inputs)
            for name, source in (("norm1", "norm1"), ("norm2", "norm2"), ("widen", "mlp.fc1")):
                tensors[f"{ours}{name}.{part}"] = published[f"{theirs}{source}.{part}"]
            for name, source, number in (("mix", "attention.output.dense", 1), ("narrow", "mlp.fc2", 2)):
                scale = published[f"{theirs}layer_scale{number}.lambda1"]
                tensors[f"{ours}{name}.{part}"] = published[f"{theirs}{source}.{part}"] * (
                    scale[:, None] if part == "weight" else scale
                )
    return tensors
