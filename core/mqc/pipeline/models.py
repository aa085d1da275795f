"""Loading the models that the settings name."""

from dataclasses import dataclass

import torch

from mqc.device import resolve_device
from mqc.flow.dis import OpenCvDis
from mqc.flow.model import FlowModel
from mqc.progress import Report, silent
from mqc.project.identity import Identity, identify, weight_files
from mqc.saliency.color import Backbone, ColorDecoder, DinoColorModel
from mqc.saliency.dinov2 import find_backbone
from mqc.saliency.model import ColorModel, MotionModel
from mqc.saliency.motion import FlowMotionModel, MotionNetwork
from mqc.saliency.weights import load_weights
from mqc.settings import Settings


@dataclass(frozen=True, kw_only=True)
class Models:
    flow: FlowModel
    color: ColorModel
    motion: MotionModel
    device: torch.device
    identity: Identity


def load_models(settings: Settings, device: str = "auto", report: Report = silent) -> Models:
    resolved = resolve_device(device)
    identity = identify(settings)
    color_weights, motion_weights = weight_files(settings)
    decoder, network = ColorDecoder(), MotionNetwork()
    load_weights(decoder, color_weights, "color")
    load_weights(network, motion_weights, "motion")
    color = DinoColorModel(backbone=Backbone(find_backbone(report)), decoder=decoder)
    motion = FlowMotionModel(network=network)
    for model in (color, motion):
        model.to(resolved, memory_format=torch.channels_last).eval()  # type: ignore[call-overload]
    return Models(flow=OpenCvDis(), color=color, motion=motion, device=resolved, identity=identity)
