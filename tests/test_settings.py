from pathlib import Path

import numpy as np
import pytest

from jaxsocial.cli.flags import parse_flags
from jaxsocial.errors import InputError
from jaxsocial.study.config import StudyConfig
from jaxsocial.study.embed.config import EmbedConfig


def test_keywords_give_the_settings_that_flags_do():
    flags = "--encoder=LING,gat --label_map=1=hateful,NA= --seeds=3 --data=a --noreport --l2=0"
    keywords = {"label_map": {1: "Hateful", "NA": None}, "seeds": np.int64(3), "data": Path("a")}
    expected = parse_flags(StudyConfig, flags.split())
    for encoder in ("ling, gat", ["Ling", "gat"]):
        assert StudyConfig.of(keywords | {"encoder": encoder, "report": False, "l2": 0}) == expected
    assert EmbedConfig.of({"lambda_": 0.1}).socialized.lambda_ == (0.1,)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"seeds": 2.5}, "--seeds=2.5 must be a whole number"),
        ({"report": "never"}, "--report=never must be true or false"),
        ({"dropout": [0.1, 0.2]}, "must be a number"),
        ({"encoder": []}, "--encoder is empty"),
    ],
)
def test_a_value_of_another_type_is_named(values, message):
    with pytest.raises(InputError, match=message):
        StudyConfig.of(values)
