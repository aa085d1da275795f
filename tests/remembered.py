"""Hundreds of tests analyze the same few clips, so the slowest pure functions keep their results by their inputs."""

import os
import threading
import zlib
from collections import OrderedDict
from functools import wraps

import torch

from mqc.flow import dis
from mqc.flow.sharpen import Sharpened
from mqc.inference import scorer
from mqc.quality.network import QualityModel
from mqc.saliency.motion import FlowMotionModel

_MOST_BYTES = 1e9
_results, _lock = OrderedDict(), threading.Lock()
_held = 0


def _key(value):
    if isinstance(value, torch.nn.Module):
        first, *_, last = value.parameters()
        return _key((first, last))
    if isinstance(value, Sharpened):
        return type(value._estimator)
    if isinstance(value, tuple):
        return tuple(map(_key, value))
    if isinstance(value, torch.Tensor):
        return value.shape, value.dtype, zlib.crc32(value.detach().contiguous().flatten().view(torch.uint8).numpy())
    return value


def _remembering(function):
    @wraps(function)
    def remembering(*arguments):
        global _held
        if isinstance(arguments[0], Sharpened) and type(arguments[0]._estimator) is not dis.OpenCvDis:
            return function(*arguments)
        key = function, _key(arguments), os.environ.get("MQC_PRECISION")
        with _lock:
            if key in _results:
                _results.move_to_end(key)
                return _results[key].clone()
        result = function(*arguments)
        with _lock:
            _results[key], _held = result.clone(), _held + result.nbytes
            while _held > _MOST_BYTES and _results:
                _held -= _results.popitem(last=False)[1].nbytes
        return result

    return remembering


def remember_results(patch):
    slowest = (Sharpened, "estimate"), (FlowMotionModel, "predict"), (QualityModel, "expected_masks")
    for owner, name in (*slowest, (scorer, "repair_flows"), (scorer, "denoise")):
        patch.setattr(owner, name, _remembering(getattr(owner, name)))
