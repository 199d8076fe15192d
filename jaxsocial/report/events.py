"""Writes a model's training curves as TensorBoard event files, with a folder for each seed."""

import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

TENSORBOARD = "tensorboard"
_CURVES = {
    "training_losses": "loss/training",
    "losses": "loss/training",
    "validation_losses": "loss/validation",
    "validation_curves": "score/validation",
}


def write_events(folder: Path, record: Mapping[str, Any], seeds: Sequence[int]) -> None:
    if not (curves := {tag: record[key] for key, tag in _CURVES.items() if key in record}):
        return
    # SummaryWriter would start a thread for each seed, and put the host's name in the file name.
    with _without_pytorch():
        from tensorboardX.proto.event_pb2 import Event
        from tensorboardX.record_writer import RecordWriter
        from tensorboardX.summary import scalar

    for run, seed in enumerate(seeds):
        (own := folder / f"seed-{seed}").mkdir(parents=True, exist_ok=True)
        with closing(RecordWriter(str(own.absolute() / "events.out.tfevents.0"))) as writer:
            writer.write(
                Event(wall_time=time.time(), file_version="brain.Event:2").SerializeToString()
            )
            for tag, by_seed in curves.items():
                for epoch, value in enumerate(by_seed[run] or (), 1):
                    if value is not None:
                        event = Event(wall_time=time.time(), step=epoch, summary=scalar(tag, value))
                        writer.write(event.SerializeToString())


@contextmanager
def _without_pytorch() -> Iterator[None]:
    """Hides PyTorch, which tensorboardX would spend seconds and 0.3 GB on for a type hint."""
    modules: dict[str, Any] = sys.modules
    is_hidden = modules.setdefault("torch", None) is None
    try:
        yield
    finally:
        if is_hidden:
            del modules["torch"]
