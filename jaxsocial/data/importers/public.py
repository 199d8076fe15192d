"""The public corpora that --data knows by name, with their downloads and credits."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from jaxsocial.data.config import PrepareConfig
from jaxsocial.data.importers import research_corpora as research
from jaxsocial.data.importers.downloads import Download, fetch
from jaxsocial.data.importers.semeval import convert_semeval2016
from jaxsocial.store.files import made_once

_CONVERSION = 1  # a new number makes every cache convert again
_GITHUB = "https://raw.githubusercontent.com"
_STANCES = (
    f"{_GITHUB}/prrao87/tweet-stance-prediction/f12cf924db7c947d5b681c01f492da029c08c415/data"
)
_STANCE_AUTHORS = (
    f"{_GITHUB}/AbeerAldayel/Stance_detection/031a43ed6b450e5b8b42d45943666f3d6bb3acd7/Dataset"
)


class PublicCorpus(NamedTuple):
    task: str
    credit: str
    downloads: Sequence[Download]
    convert: Callable[[Path, Path], object]  # from the first download to a corpus folder


_CONVOTE = PublicCorpus(
    "stance",
    "speeches in the US House, labelled by the speaker's vote, from Thomas, Pang and Lee (2006). "
    "No licence is stated.",
    [
        Download(
            "convote_v1.1.tar.gz",
            "https://www.cs.cornell.edu/home/llee/data/convote/convote_v1.1.tar.gz",
            "9e5a7e7dcedfb495b52d0ebaa9f275f014c095e6c48feaeff3826e8a7097789a",
            research.CONVOTE_FILES,
        )
    ],
    research.convert_convote,
)
CORPORA = {
    "convote": _CONVOTE,
    "convote_unseen": _CONVOTE._replace(convert=partial(research.convert_convote, by_author=True)),
    "stormfront": PublicCorpus(
        "hate",
        "forum sentences, labelled by de Gibert, Perez, García-Pablos and Cuadros (2018). "
        "Licence: CC BY-SA 3.0 ES. It holds offensive text.",
        [
            Download(
                "stormfront.tar.gz",
                "https://github.com/Vicomtech/hate-speech-dataset/archive/"
                "b802137e8314c38a8d4faa965f9908d6c8e7a84d.tar.gz",
                "5ae776e2ea7384706fe2b77c4376f22d6e7d87a0d118467a864a7feb7c1430ac",
                research.STORMFRONT_FILES,
            )
        ],
        research.convert_stormfront,
    ),
    "fox_comments": PublicCorpus(
        "hate",
        "news comments, labelled by Gao and Huang (2017). Licence: MIT. It holds offensive text.",
        [
            Download(
                "fox-news-comments.json",
                f"{_GITHUB}/sjtuprog/fox-news-comments/914b6bcdff380b16b6a11818e4760529fe23f2f3/"
                "fox-news-comments.json",
                "059152e61f632f1e6671a68214d5618a21e6cf78f2512773e0421b9568aab8cf",
            )
        ],
        research.convert_fox_comments,
    ),
    "semeval2016": PublicCorpus(
        "stance",
        "tweets, labelled by Mohammad et al. (2016), with authors from Aldayel and Magdy (2019). "
        "The files state no licence; see the task's terms of use.",
        [
            Download(
                "semeval2016/semeval2016-task6-trainingdata.txt",
                f"{_STANCES}/semeval2016-task6-trainingdata.txt",
                "882660f548ca54874a59fa633065535f9a0f6ae2a00fb767bf2d9e2b0c2e617f",
            ),
            Download(
                "semeval2016/SemEval2016-Task6-subtaskA-testdata.txt",
                f"{_STANCES}/SemEval2016-Task6-subtaskA-testdata.txt",
                "786c5ed8f830ee28d992a5c1066b33adff1d6fcea98d95fa75ef4839f3f1bffb",
            ),
            Download(
                "semeval2016/gold.txt",
                f"{_STANCES}/eval/gold.txt",
                "8aee6532e406812fba5bf48155be5f05b2e3c85696c4f18151b3534a4086801a",
            ),
            Download(
                "semeval2016/training_timeline_times_streaming_info.csv",
                f"{_STANCE_AUTHORS}/training_timeline_times_streaming_info.csv",
                "aa4b09f4c7cb2030787a0984b6c5f9fc0ef9f8a8b5fdef0bc405c031eb6b930c",
            ),
            Download(
                "semeval2016/testing_timelines_streaming_info.csv",
                f"{_STANCE_AUTHORS}/testing_timelines_streaming_info.csv",
                "092dc3c175c99bc56146b93192717ec5af2cb3821cf099b57af031c5e8887c8a",
            ),
        ],
        lambda first, output: convert_semeval2016(first.parent, output, PrepareConfig()),
    ),
}


def public_folder(name: str, cache: Path) -> Path:
    def convert(output: Path) -> None:
        first, *_ = [fetch(file, cache / "downloads") for file in CORPORA[name].downloads]
        CORPORA[name].convert(first, output)

    return made_once(cache / f"corpora-{_CONVERSION}" / name, convert)
