"""SAM 2.1 (Ravi et al. 2024), through transformers, at half its usual size, and smaller still for close-ups."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from safetensors import SafetensorError
from torch import Tensor

from mqc.errors import ModelError
from mqc.imaging.arrays import Floats, Picture
from mqc.imaging.tensors import normalize, rescale, rescale_frames, to_batch
from mqc.marks.hiera import quicken
from mqc.marks.model import Framing, ObjectMask, Prompt
from mqc.models.devices import precision_of
from mqc.models.hub import SAM2
from mqc.progress import Report

_GPU_BATCH = 8
_RECENT_POINTERS = 16
_START_LOGIT = 12.0
_LARGEST_SHARE = 0.5
_LEAST_STABILITY = 0.2
_LEAST_HALO_STABILITY = 0.5
_NOT, _ON, _TOP_LEFT, _BOTTOM_RIGHT = range(4)


class _Build(NamedTuple):
    side: int
    window: int
    """Of the encoder's third stage. It tiles the picture without padding."""
    recent_frames: int
    """That following remembers. The model has room for six, and each one adds to every frame's time."""


_BUILDS = {Framing.WHOLE: _Build(512, 16, 3), Framing.CLOSE_UP: _Build(448, 14, 1), Framing.MINOR: _Build(224, 14, 1)}


class Encoded(NamedTuple):
    features: list[Tensor]
    """(pixels, 1, channels), from fine to coarse."""
    positions: list[Tensor]
    network: Any
    """The one that is built for its size."""


class Sam2:
    def __init__(self, networks: Mapping[Framing, Any]) -> None:
        self._networks, self._network = networks, networks[Framing.WHOLE]
        self.frames_a_batch = 1 if self._network.device.type == "cpu" else _GPU_BATCH

    @torch.inference_mode()
    def encode(self, pictures: Sequence[Picture], framing: Framing = Framing.WHOLE) -> list[Encoded]:
        network = self._networks[framing]
        shape = (network.image_size,) * 2
        pixels = torch.cat([rescale_frames(to_batch([each], network.device), shape) for each in pictures])
        output = network.get_image_features(normalize(pixels).to(network.dtype), return_dict=True)
        positions = [level[:, :1] for level in output.fpn_position_encoding]
        return [
            Encoded([level[:, index : index + 1] for level in output.fpn_hidden_states], positions, network)
            for index in range(len(pictures))
        ]

    @torch.inference_mode()
    def segment(self, encoded: Encoded, prompt: Prompt) -> ObjectMask:
        network = encoded.network
        corners = [] if prompt.box is None else list(prompt.box)
        places = np.array([*corners, *prompt.points, *prompt.not_points], np.float32) * network.image_size
        labels = [_TOP_LEFT, _BOTTOM_RIGHT][: len(corners)] + [_ON] * len(prompt.points)
        labels += [_NOT] * len(prompt.not_points)
        start = None
        if prompt.start is not None:
            start = rescale(_as_tensor(prompt.start, network).float(), tuple(network.prompt_encoder.mask_input_size))
            start = ((2 * start - 1) * _START_LOGIT).to(network.dtype)
        sparse, dense = network.prompt_encoder(
            input_points=_as_tensor(places - 0.5, network),  # The encoder adds half a pixel.
            input_labels=_as_tensor(np.array(labels), network),
            input_boxes=None,
            input_masks=start,
        )
        levels = [*encoded.features[:-1], encoded.features[-1] + network.no_memory_embedding]
        grids = [
            level.permute(1, 2, 0).view(1, -1, *shape)
            for level, shape in zip(levels, network.backbone_feature_sizes, strict=True)
        ]
        masks, ratings, _, _ = network.mask_decoder(
            image_embeddings=grids[-1],
            image_positional_embeddings=network.get_image_wide_positional_embeddings(),
            sparse_prompt_embeddings=sparse,
            dense_prompt_embeddings=dense,
            multimask_output=len(labels) == 1 and start is None,
            high_resolution_features=grids[:-1],
        )
        masks, ratings = masks[0, 0].float(), ratings[0, 0].float()
        chosen = _whole_object(masks, ratings)
        return ObjectMask(masks[chosen].cpu().numpy(), float(ratings[chosen]))

    def follower(self) -> "_Follower":
        return _Follower(self._network.device, self._network.dtype)


class _Follower:
    """The session numbers frames in the order in which they come, so following backward is no special case."""

    def __init__(self, device: torch.device, dtype: torch.dtype) -> None:
        from transformers import Sam2VideoInferenceSession

        self._session: Any = Sam2VideoInferenceSession(
            inference_device=device, inference_state_device=device, video_storage_device=device, dtype=dtype
        )
        self._session.obj_id_to_idx(0)
        self._recent = self._session.output_dict_per_obj[0]["non_cond_frame_outputs"]
        self._index = 0

    def remember(self, encoded: Encoded, logits: Floats, *, marked: bool) -> None:
        session, network = self._session, encoded.network
        session.add_mask_inputs(0, self._index, rescale(_as_tensor(logits, network), (network.image_size,) * 2) > 0)
        session.obj_with_new_inputs = [0]
        if not marked:  # The session keeps for good only a frame that it hasn't passed yet.
            session.frames_tracked_per_obj[0][self._index] = {}
        self._run(encoded)
        session.remove_mask_inputs(0, self._index)
        self._index += 1

    def follow(self, encoded: Encoded) -> ObjectMask:
        ratings: list[Tensor] = []
        # The model's output leaves out how it rates its mask.
        with encoded.network.mask_decoder.register_forward_hook(lambda _, __, output: ratings.append(output[1])):
            output = self._run(encoded)
        present = float(output.object_score_logits.float().sigmoid())
        logits = output.pred_masks[0, 0].float().cpu().numpy()
        if present <= 0.5:
            # Frames without the object would push the last sight of it out of the memory.
            del self._recent[self._index]
            return ObjectMask(logits, 1 - present)
        self._recent.pop(self._index - _RECENT_POINTERS, None)
        self._index += 1
        return ObjectMask(logits, min(present, float(ratings[-1].max())))

    def _run(self, encoded: Encoded) -> Any:
        session = self._session
        cached = {"vision_feats": encoded.features, "vision_pos_embeds": encoded.positions}
        session.cache.cache_vision_features(self._index, cached)
        # With its features in the cache, the frame itself isn't looked at.
        output = encoded.network(session, frame_idx=self._index, frame=torch.zeros(1))
        session.processed_frames.clear()
        session.frames_tracked_per_obj[0].clear()
        session.cache.clear_all()
        return output


def _whole_object(masks: Tensor, ratings: Tensor) -> Tensor:
    """One click may mean a sleeve, a shirt or a person. The model rates parts highest, but people mean the whole."""
    shares = (masks > 0).float().mean((1, 2))
    stability = (masks > 1).sum((1, 2)) / (masks > -1).sum((1, 2)).clamp(min=1)
    # A vague mask that is only a little larger is a halo round the best one.
    least = torch.where(shares > 2 * shares[ratings.argmax()], _LEAST_STABILITY, _LEAST_HALO_STABILITY)
    return torch.where((stability >= least) & (shares < _LARGEST_SHARE), 2 + shares, ratings).argmax()


def _as_tensor(values: np.ndarray, network: Any) -> Tensor:
    return torch.tensor(values, device=network.device)[None, None]


def load(weights: Path | None, device: torch.device, report: Report) -> Sam2:
    folder = SAM2.fetch(report)
    networks = {framing: _load(folder, build, device) for framing, build in _BUILDS.items()}
    for first, *others in zip(*(each.parameters() for each in networks.values()), strict=True):
        for other in others:
            other.data = first.data
    return Sam2(networks)


def _load(folder: Path, build: _Build, device: torch.device) -> Any:
    # transformers takes seconds to import.
    from transformers import Sam2VideoConfig, Sam2VideoModel
    from transformers.utils import logging

    verbosity = logging.get_verbosity()
    had_bars = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    logging.set_verbosity_error()  # type: ignore[no-untyped-call]  # The published configuration has a deprecated name.
    try:
        config: Any = Sam2VideoConfig.from_pretrained(folder)
        _resize(config, build.side, build.window)
        loaded: Any = Sam2VideoModel.from_pretrained(
            folder,
            config=config,
            dtype=precision_of(device),
            # On a CPU, fused attention to the memory takes twice as long.
            attn_implementation="eager" if device.type == "cpu" else "sdpa",
            use_safetensors=True,
            output_loading_info=True,
        )
    except (OSError, SafetensorError, RuntimeError, ValueError) as error:
        raise ModelError(f"Can't load SAM 2 from {folder}: {error}. {SAM2.how_to_supply}") from error
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()  # type: ignore[no-untyped-call]
    network, loading = loaded
    if loading["missing_keys"]:
        raise ModelError(f"{folder} holds another model than SAM 2.1. {SAM2.how_to_supply}")
    network.num_maskmem = 1 + build.recent_frames
    quicken(network.vision_encoder.backbone)
    return network.to(device).eval()


def _resize(config: Any, side: int, window: int) -> None:
    config.vision_config.backbone_config.window_size_per_stage[2:] = window, window // 2
    config.image_size = config.prompt_encoder_config.image_size = side
    config.vision_config.backbone_config.image_size = [side, side]
    config.vision_config.backbone_feature_sizes = [[side // stride] * 2 for stride in (4, 8, 16)]
    config.memory_attention_rope_feat_sizes = [side // 16] * 2
