import numpy as np

from jaxsocial.users.history import label_history, own_history
from tests.helpers import data_of, flipped
from tests.jobs import EDGES, POSTS

# Authors who are in every split.
FAMILIAR = [post | {"author": f"u{number % 14}"} for number, post in enumerate(POSTS)]


def histories(posts):
    data = data_of(posts, EDGES)
    return label_history(data.corpus, data.split), own_history(data.corpus, data.split, seed=0)


def test_no_post_sees_its_own_label_or_a_held_out_one():
    of_users, own = histories(FAMILIAR)
    held_out = histories(flipped(FAMILIAR, lambda post: post["split"] != "train"))[0]
    np.testing.assert_array_equal(held_out, of_users)
    # Two posts of other authors swap labels, so that the classes' shares stay.
    changed = histories(flipped(FAMILIAR, lambda post: post["id"] in ("p0", "p1")))[1]
    assert own[:2].all() and np.array_equal(own[:2], changed[:2]) and np.any(own != changed)


def test_training_authors_are_strangers_where_later_ones_are():
    assert not histories(POSTS)[1].any()
