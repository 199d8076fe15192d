"""The settings that say how a corpus is read, split or prepared."""

from dataclasses import dataclass, field

from jaxsocial.data.importers.table import IMPORTERS, PLATFORMS
from jaxsocial.data.tasks import TASKS
from jaxsocial.data.text_format import TextFormat, encodings_in
from jaxsocial.errors import InputError
from jaxsocial.settings import Settings, setting

PUBLIC_CORPORA = ("convote", "convote_unseen", "stormfront", "fox_comments", "semeval2016")
EDGE_KINDS = ("retweet", "repost", "mention", "reply", "quote", "follow", "like", "block")
PERIODS = ("day", "week", "month")
MOST_SEEDS = 1000
LARGEST_SEED = 2**31 - 1 - MOST_SEEDS


@dataclass(frozen=True)
class PostColumnsConfig(Settings):
    id_column: str | None = setting(
        None, "The column of post ids (default: id), or two such as chat,id."
    )
    label_column: str | None = setting(
        None, "The column of labels (default: label), or one per annotator, as in a,b,c."
    )
    split_column: str | None = setting(None, "The column of splits (default: split).")
    label_map: tuple[str, ...] | None = setting(
        None, "Renames labels: 1=hateful,0=normal. With nothing after =, a label counts as blank."
    )
    skip_labels: tuple[str, ...] | None = setting(None, "Leaves out posts with these labels.")
    encoding: str = setting(
        "utf-8", "The tables' encoding, such as cp1252. To set one table's: utf-16,edges=utf-8."
    )
    backslash_escapes: bool | None = setting(
        None, 'A quote inside a value of a CSV file is written as \\", as by Spark, MySQL and R.'
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        renamed: dict[str, str] = {}
        for pair in self.label_map or ():
            old, _, new = pair.rpartition("=")
            if not old.strip():
                raise InputError(f"--label_map has {pair!r}. Write OLD=NEW, as in 1=hateful.")
            if renamed.setdefault(old.strip(), new) != new:
                raise InputError(f"--label_map gives {old!r} two meanings.")
        encodings_in(self.encoding or "utf-8")

    def format_of(self, role: str) -> TextFormat:
        return TextFormat.of(self.encoding, role, self.backslash_escapes)

    def columns(self, *names: str) -> dict[str, str | None]:
        return {name: getattr(self, f"{name}_column") for name in names}


@dataclass(frozen=True)
class TablesConfig(PostColumnsConfig):
    title = "Reading tables"

    text_column: str | None = setting(None, "The column of post texts (default: text).")
    author_column: str | None = setting(None, "The column of post authors (default: author).")
    html: bool | None = setting(
        None, "Reads the texts as HTML and drops the tags. --nohtml keeps what looks like tags."
    )
    edge_columns: tuple[str, ...] | None = setting(
        None,
        "Columns of the posts that link the author to others: by a user's id, a list of them, or "
        "a post's id. Each is a type of edge.",
    )
    mentions: bool | None = setting(None, "Adds an edge to each user whom a post mentions.")
    source_column: str | None = setting(
        None, "The edge list's column of followers (default: source)."
    )
    target_column: str | None = setting(
        None, "The edge list's column of followed users (default: target)."
    )
    topic_column: str | None = setting(None, "The column of post topics (default: topic).")
    weight_column: str | None = setting(None, "The column of edge weights (default: weight).")
    type_column: str | None = setting(None, "The column of edge types (default: type).")
    case_sensitive_ids: bool | None = setting(
        None,
        "Whether users' ids that differ in case are different users. By default such ids are "
        "merged if they look like handles, and are an error otherwise.",
    )
    min_overlap: float = setting(
        0.05,
        "Stops the job if the ids that the posts and the edge list have in common are under this "
        "share both of the authors and of the edge list's users.",
        0,
        1,
    )
    labelled: str | None = setting(
        None, "A filled-in labelling sheet from `sample`, or a folder of them."
    )
    time_column: str | None = setting(None, "The column of post times (default: time).")
    time_format: str | None = setting(None, "The format of ambiguous times, such as %d/%m/%Y.")


@dataclass(frozen=True)
class ReadingConfig(TablesConfig):
    """How tables are read. Two jobs are compared by the resulting corpus, not by these settings."""

    edges: str | None = setting(None, "An edge list, in place of the corpus folder's.")
    timelines: str | None = setting(None, "Unlabelled past posts, in place of the folder's.")
    author_labels: str | None = setting(
        None,
        "A table of users and labels, for the posts that have no label of their own. The label of "
        "an account that wrote nothing spreads along its edges.",
    )
    min_links: int = setting(0, "Leaves out users who wrote no post and have fewer edges.", 0)


@dataclass(frozen=True)
class NewTablesConfig(TablesConfig):
    """How a saved model reads new tables. Settings that are left unset come from its study."""

    encoding: str | None = setting(  # type: ignore[assignment]
        None, "The tables' encoding (default: the study's), such as utf-16,edges=utf-8."
    )
    min_overlap: float = setting(0.0, "Refuses --edges if known ids are under this share.", 0, 1)


@dataclass(frozen=True)
class DataConfig(Settings):
    title = "The corpus and its split"

    task: str = setting("hate", "The labels and their metric.", choices=tuple(TASKS))
    data: str | None = setting(
        None,
        f"A corpus folder, a posts file, or one of {', '.join(PUBLIC_CORPORA)}. Without it, a "
        "simulated community.",
    )
    metric: str | None = setting(
        None, "Replaces the task's metric: accuracy, macro_f1, mean_recall or f1:LABEL[,LABEL]."
    )
    keep_hashtags: bool = setting(False, "Keep a hashtag's word after its placeholder.")
    data_seed: int = setting(
        0, "The seed of the split, the batch order and all precomputed vectors.", 0, LARGEST_SEED
    )
    homophily: float | None = setting(
        None,
        "Simulated data only: the share of edges made between like-minded users on purpose. "
        "0 gives chance homophily. By default 0.8, and 0 for sentiment.",
        0,
        1,
    )
    split: str | None = setting(
        None,
        "Splits 80/10/10 by this unit, ignoring the corpus's own splits. A corpus with none is "
        "split by author. The papers split by post, which lets a model recognise authors.",
        choices=("author", "post", "time"),
    )
    folds: int | None = setting(None, "Cross-validate, with folds that share no author.", 2, 100)
    fold: int | None = setting(None, "Run only this one of the --folds, counted from 1.", 1)
    reading: ReadingConfig = field(default_factory=ReadingConfig)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.fold and self.fold > (self.folds or 0):
            raise InputError(f"--fold={self.fold} needs at least as many --folds.")
        if self.split == "time" and (self.folds or self.data is None):
            raise InputError("--split=time needs --data, and cannot go with --folds.")
        if self.split != "time" and (self.reading.time_column or self.reading.time_format):
            raise InputError("--time_column and --time_format need --split=time.")
        if self.data is None:
            self.reading.refuse_changes("needs --data")
        if self.data is not None and self.homophily is not None:
            raise InputError("--homophily shapes the simulated data, so it cannot go with --data.")


@dataclass(frozen=True)
class PlatformConfig(PostColumnsConfig):
    title = "A platform's posts and their labels"

    labels: str | None = setting(None, "A table of posts' ids and labels, and perhaps splits.")
    edge_kinds: tuple[str, ...] | None = setting(
        None,
        "The interactions that become edges (default: all but block; for Twitter's API, retweet).",
        choices=EDGE_KINDS,
    )
    min_retweets: int | None = setting(
        None,
        "How often a user who wrote no post must be linked to in order to join the graph "
        "(default: 1; for founta, 100).",
        1,
    )
    subreddits: tuple[str, ...] | None = setting(None, "Reads only these subreddits of a dump.")


@dataclass(frozen=True)
class PrepareConfig(Settings):
    source: str | None = setting(None, "The platform or data set to read.", choices=IMPORTERS)
    input: str | None = setting(None, "The folder of the source's files, or one file of posts.")
    output: str | None = setting(None, "The corpus folder to write.", is_place=True)
    data_seed: int = setting(0, "The seed of the Yelp and SemEval splits.", 0, LARGEST_SEED)
    platform: PlatformConfig = field(default_factory=PlatformConfig)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.source not in PLATFORMS:
            self.platform.refuse_changes(f"needs --source={' or '.join(PLATFORMS)}")
        elif self.data_seed:
            raise InputError("these posts are split when they are read. Give --data_seed to `run`.")
        elif self.platform.subreddits and self.source != "reddit":
            raise InputError("--subreddits needs --source=reddit.")
