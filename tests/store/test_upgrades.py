import numpy as np

from jaxsocial.store import checkpoints
from jaxsocial.store.checkpoints import Checkpoint
from jaxsocial.store.steps import Store


def as_of_format_4(folder, monkeypatch, description, arrays):
    with monkeypatch.context() as patch:
        patch.setattr(checkpoints, "FORMAT", 4)
        Store(folder).save(Checkpoint(description, arrays))
    return Store(folder).load()


def test_a_sweep_keeps_the_best_epochs_of_runs_that_it_had_dropped(tmp_path, monkeypatch):
    description = {"epoch": 3, "chunk": 0, "held": [0, 2], "histories": [{}] * 3}
    best = {"layers": {"kernel": np.array([[10], [11], [12]])}}
    arrays = as_of_format_4(tmp_path, monkeypatch, description, {"best": best}).arrays
    assert arrays["best"]["layers"]["kernel"].tolist() == [[10], [12]]
    assert {run: one["layers"]["kernel"].tolist() for run, one in arrays["dropped"].items()} == {
        "1": [11]
    }


def test_node2vec_keeps_the_steps_that_it_began_with(tmp_path, monkeypatch):
    tables = {"inputs": np.ones((2, 2)), "outputs": np.ones((2, 2))}
    description = as_of_format_4(tmp_path, monkeypatch, {"chunk": 16}, tables).description
    assert description == {"chunk": 16, "walks_in_update": 16}
