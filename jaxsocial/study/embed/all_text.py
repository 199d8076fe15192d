"""--all_text: vectors that have read the held-out posts too. No score comes from them."""

from dataclasses import replace

from jaxsocial.data.split import Subset
from jaxsocial.embeddings.config import SocializedConfig
from jaxsocial.embeddings.embedder import Embedder
from jaxsocial.embeddings.stored import ALL_TEXT, COUNTS, save_counts, save_embeddings
from jaxsocial.runtime.progress import log
from jaxsocial.store.workdir import CHECKPOINT
from jaxsocial.study.job import EmbedJob


def pulls_of(embedder: Embedder, settings: SocializedConfig, job: EmbedJob) -> dict[str, float]:
    """Returns the weight of one edge in each method's objective, by which newcomers are placed."""
    lambdas = {method: record.lambda_ for method, record in job.records.items()}
    return {method: embedder.pull_per_edge(method, settings, lambdas[method]) for method in lambdas}


def train_on_all_text(held_out: Embedder, settings: SocializedConfig, job: EmbedJob) -> None:
    """Trains each method again, with the `settings` and the λ that validation chose."""
    context, workdir, simulated = held_out.context, job.workdir, job.data.dataset.simulated
    if not held_out.corpus.post_count:
        context.notes.add("No post has a label, so the vectors have read all the text anyway.")
        return
    split = replace(held_out.split, train=Subset(held_out.corpus.post_rows, None))
    context = replace(context, runner=context.runner.at(ALL_TEXT))
    asked = replace(held_out.asked, subsampling=settings.subsampling)
    embedder = Embedder(held_out.corpus, split, asked, context)
    for method, record in job.records.items():
        if record.all_text and workdir.holds(f"{ALL_TEXT}/{method}", CHECKPOINT):
            continue
        log.info("Training %s on all text", method)
        kept = embedder.train_seeds(method, settings, record.lambda_)
        save_embeddings(
            workdir, method, embedder, settings, kept, simulated, f"{ALL_TEXT}/{method}"
        )
        record.all_text = True
    save_counts(workdir, f"{ALL_TEXT}/{COUNTS}", embedder, pulls_of(embedder, settings, job))
    context.notes.add(f"The vectors in {ALL_TEXT}/ have read every post. No score is theirs.")
