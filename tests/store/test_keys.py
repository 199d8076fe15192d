import dataclasses

import numpy as np
import pytest

from jaxsocial.data.documents import Documents
from jaxsocial.data.tokens import Tokenizer
from jaxsocial.embeddings.config import Node2VecConfig, SocializedConfig
from jaxsocial.graph.user_graph import UserGraph
from jaxsocial.store.steps import digest_of


@pytest.mark.parametrize(
    ("value", "released"),
    [
        (Node2VecConfig(), "7e84e4a638b6fd5e"),
        (SocializedConfig(epochs=5, subsampling=1e-4, walk_share=1), "714af021428ab5e6"),
        (Documents.from_texts(["a b", "b"], Tokenizer()), "aa58b72258fa9f29"),
        (UserGraph.from_pairs(["a", "b"], np.array([[0, 1]])), "28713fa57666af94"),
    ],
)
def test_a_key_is_the_one_that_release_0_2_gave_and_leaves_no_field_out(value, released):
    assert digest_of(value)[:16] == released
    # Whatever reads a graph's types names them in its own key.
    fields = {field.name for field in dataclasses.fields(value)} - {"types", "typed_arcs"}
    if "walk_share" in fields:  # an older workdir keeps a share of 1, and only others are named
        value = dataclasses.replace(value, walk_share=None)
    assert len(value.stored_key) == len(fields)
