"""The papers' claims, each as a difference that is measured on every corpus that can show it."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from jaxsocial.evaluation.meta_analysis import Estimate, mean_difference
from jaxsocial.report.claims import GAIN, NO_GAIN, NO_LOSS, Claim
from jaxsocial.study.reproduce.finished import Finished, gain_by_seeds
from jaxsocial.study.reproduce.studies import MEAN, NEW, SHARED, TEXT

_TEXT_ONLY_SCORES = {"semeval2016": ("stance", 0.569), "semeval2017": ("sentiment", 0.676)}


def claims_of_paper_a(studies: Sequence[Finished]) -> Iterator[Claim]:
    shared, new = of_kind(studies, SHARED), of_kind(studies, NEW)
    by_corpus = {study.study.corpus: study for study in shared}
    alike = [study for study in shared if study.has_homophily]
    others = [study for study in shared if not study.has_homophily]
    yield _gain("The GAT helps with homophily", "+.050 and +.071", "gat", "ling", alike)
    yield _gain("It does not help without", "−.010", "gat", "ling", others, NO_GAIN)
    yield _gain("Random vectors add nothing", "−.024 to +.002", "random", "ling", shared, NO_GAIN)
    yield _gain("PV adds, with homophily", "+.032 and +.043", "pv", "ling", alike)
    yield _gain("node2vec adds, with homophily", "+.032 and +.060", "n2v", "ling", alike)
    yield _gain("The GAT beats node2vec, with homophily", "+.011 and +.018", "gat", "n2v", alike)
    yield Claim(
        "The GAT beats the neighbours' mean",
        "Not tested",
        "gat − mean",
        _measured(
            of_kind(studies, MEAN),
            lambda mean: by_corpus[mean.study.corpus].gain("gat", "gat", mean),
        ),
    )
    yield Claim(
        "Attention flattens with more neighbours",
        "No figure",
        "rank correlation",
        _measured(shared, Finished.flattening),
    )
    for study in of_kind(studies, TEXT):
        task, score = _TEXT_ONLY_SCORES[study.study.corpus]
        gain = {study.study.corpus: gain_by_seeds(study.models["ling"]["test"], [score])}
        yield Claim(
            f"The text-only score for {task}", f"{score}"[1:], "ling − paper", gain, NO_LOSS
        )
    yield _gain("New authors: the GAT helps", "Not tested", "gat", "ling", new)


def claims_of_paper_b(studies: Sequence[Finished]) -> Iterator[Claim]:
    shared, new = of_kind(studies, SHARED), of_kind(studies, NEW)
    yield _gain("SWE beats word2vec", "+.002", "swe", "w2v", shared)
    yield _gain("FRW beats SWE", "No figure", "frw", "swe", shared)
    yield _gain("SRW beats FRW", "No figure", "srw", "frw", shared)
    yield _gain("BRW beats SRW", "+.001", "brw", "srw", shared)
    yield _gain("BRW beats SWE", "+.002 and +.003", "brw", "swe", shared)
    yield Claim(
        "Tail users gain most from the bias",
        "−.001 and .000",
        "brw − srw, tail less head",
        _measured(shared, _tail_less_head),
    )
    for architecture, found in {"hcnn": "+.008 and +.011", "hlstm": "+.001 and +.004"}.items():
        tables = {one.study.corpus: one.results.get("attention", {}) for one in shared}
        gains = {
            corpus: gain_by_seeds(rows["brw"]["test"], rows["none"]["test"])
            for corpus, table in tables.items()
            if "brw" in (rows := table.get(architecture, {}))
        }
        yield Claim(f"User attention improves {architecture.upper()}", found, "brw − none", gains)
    yield Claim(
        "Friends add to knowing the author",
        "Not tested",
        "best − its λ = 0, or its control",
        _measured(shared, _gain_from_friends),
    )
    yield _gain("New authors: SWE beats word2vec", "Not tested", "swe", "w2v", new)
    yield _gain("New authors: BRW beats SWE", "Not tested", "brw", "swe", new)


def of_kind(studies: Iterable[Finished], kind: str) -> list[Finished]:
    return [finished for finished in studies if finished.study.kind == kind]


def _gain(
    text: str, found: str, model: str, over: str, studies: Sequence[Finished], kind: str = GAIN
) -> Claim:
    gains = _measured(studies, lambda study: study.gain(model, over))
    return Claim(text, found, f"{model} − {over}", gains, kind)


def _measured(
    studies: Iterable[Finished], measure: Callable[[Finished], Estimate | None]
) -> dict[str, Estimate]:
    return {one.study.corpus: estimate for one in studies if (estimate := measure(one))}


def _tail_less_head(study: Finished) -> Estimate | None:
    """Compares the bias's gain in Table 5's two columns. Both methods' probes share samples."""
    biased, plain = (study.models.get(method, {}).get("samples", {}) for method in ("brw", "srw"))
    if not {"head", "tail"} <= biased.keys() & plain.keys():
        return None
    tail, head = (
        [after - before for after, before in zip(biased[group], plain[group], strict=True)]
        for group in ("tail", "head")
    )
    return mean_difference(tail, head)


def _gain_from_friends(study: Finished) -> Estimate | None:
    """Returns the weaker of the verdict's gains. There is none where validation chose λ = 0."""
    if not (friends := study.results["evidence"]["verdict"].get("friends")):
        return None
    gains = (
        Estimate(one["gain"], one["low"], one["high"]) for one in friends["comparisons"].values()
    )
    return min(gains, key=lambda gain: gain.low, default=Estimate(0, 0, 0))
