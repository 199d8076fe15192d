"""How much work a device gets at once, by its kind.

A CPU wants what stays in a core's cache. An accelerator wants few, large calls. The accelerators'
sizes have been checked for model quality on a CPU, but not tuned on an accelerator.
"""

import os
import re
from typing import NamedTuple

import jax

from jaxsocial.errors import InputError

SIZES_VARIABLE = "JAXSOCIAL_SIZES"


class Sizes(NamedTuple):
    runs_in_call: int  # runs in one device's vmap; further ones take turns
    calls_ahead: int  # calls that the host dispatches between two waits
    least_chunks: int  # in an epoch of a classifier. Fewer have more steps each
    resident_bytes: int  # batches or token vectors up to this size stay on the device
    prediction_batch: int
    encoder_tokens: int  # tokens in one call of a frozen transformer
    encoder_calls: int  # calls of a frozen transformer in flight at once
    cbow_blocks: int  # the most blocks of text in one CBOW step
    users_per_walk: int  # a node2vec update has one walk for every so many users
    most_walks: int  # the most walks in one node2vec update
    node2vec_copies: int  # of the tables, which devices train side by side


SIZES = {
    "cpu": Sizes(
        runs_in_call=1,
        calls_ahead=2,
        least_chunks=32,
        resident_bytes=0,
        prediction_batch=64,
        encoder_tokens=1024,
        encoder_calls=2,
        cbow_blocks=16,
        users_per_walk=8192,
        most_walks=16,
        node2vec_copies=2,
    ),
    "accelerator": Sizes(
        runs_in_call=256,
        calls_ahead=16,
        least_chunks=4,
        resident_bytes=2**30,
        prediction_batch=256,
        encoder_tokens=16_384,
        encoder_calls=4,
        cbow_blocks=256,
        users_per_walk=16,
        most_walks=512,
        node2vec_copies=1,
    ),
}

# Dense bfloat16 TFLOP/s from the makers' data sheets, of each family's slowest common model. The
# first pattern that a device's kind holds as whole words counts. A TPU7x is two devices.
_PEAKS = {
    "G?B200": 2250,
    "G?H200": 835,
    "H100": 756,
    "A100": 312,
    "L40S?": 181,
    "L4": 121,
    "A10G?": 70,
    "TPU ?7x": 1153,
    "TPU v6e?": 918,
    "TPU v5( lite|e)": 197,
    "TPU v5p?": 459,
    "TPU v4": 275,
}
_OTHER_PEAK, _SHARE_OF_PEAK = 30, 0.1


def sizes() -> Sizes:
    usual = "cpu" if jax.default_backend() == "cpu" else "accelerator"
    if (kind := os.getenv(SIZES_VARIABLE) or usual) not in SIZES:
        raise InputError(f"{SIZES_VARIABLE}={kind} is not one of {', '.join(SIZES)}.")
    return SIZES[kind]


def operations_per_second(device_kind: str) -> float:
    """Estimates the FLOP/s that an accelerator sustains on a transformer's unpadded tokens."""
    peaks = (peak for name, peak in _PEAKS.items() if re.search(rf"\b{name}\b", device_kind))
    return _SHARE_OF_PEAK * next(peaks, _OTHER_PEAK) * 1e12
