"""Holds a platform's activities in SQLite, so that memory does not grow with a dump."""

import sqlite3
import tempfile
from collections.abc import Iterable, Iterator, Set
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from jaxsocial.data.importers.activity import Event, Withdrawal
from jaxsocial.data.label_tables import LabelTable
from jaxsocial.errors import InputError

_SCHEMA = """
    PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -100000;
    CREATE TABLE activities (
        number INTEGER PRIMARY KEY, id TEXT UNIQUE, author, text, time, copy_of TEXT, alias TEXT,
        topic, revised
    );
    CREATE TABLE links (activity, kind, user, post TEXT);
    CREATE TABLE withdrawals (number, post TEXT, user, time, is_undone);
    CREATE TABLE labels (id TEXT PRIMARY KEY, label, split);
"""
_ADD = """
    INSERT INTO activities VALUES (?,?,?,?,?,?,?,?,?) ON CONFLICT (id) DO UPDATE
    SET number = excluded.number, author = excluded.author, text = excluded.text,
        revised = excluded.revised
    WHERE excluded.revised >= COALESCE(revised, '')
"""
# A retweet holds its original's words, and so goes with it.
_WITHDRAW = """
    CREATE INDEX of_posts ON withdrawals (post);
    CREATE TABLE gone AS SELECT user FROM (
        SELECT user, is_undone, MAX(COALESCE(time, '') || printf(' %020d', number))
        FROM withdrawals WHERE user IS NOT NULL GROUP BY user
    ) WHERE NOT is_undone;
    DELETE FROM activities AS a WHERE author IN gone
        OR number IN (SELECT activity FROM links WHERE kind = 'retweet' AND user IN gone)
        OR EXISTS (
            SELECT * FROM withdrawals w WHERE w.post IN (a.id, a.alias, a.copy_of)
            AND COALESCE((w.time, w.number) > (a.revised, a.number), TRUE)
        );
    DELETE FROM links WHERE user IN gone;
"""
_POSTS = """
    CREATE TABLE posts AS
        SELECT a.rowid AS activity, l.id AS labelled, l.label, l.split FROM activities a
        LEFT JOIN labels l ON l.id IN (a.id, a.alias) WHERE a.text IS NOT NULL GROUP BY a.rowid;
    CREATE INDEX of_aliases ON activities (alias) WHERE alias IS NOT NULL;
    CREATE VIEW arcs AS SELECT a.author AS source, l.kind, a.time, COALESCE(
            l.user,
            (SELECT author FROM activities WHERE id = l.post),
            (SELECT MIN(author) FROM activities WHERE alias = l.post HAVING COUNT(*) = 1)
        ) AS target
        FROM links l JOIN activities a ON a.rowid = l.activity WHERE a.author IS NOT NULL;
"""
_COLUMNS = "id", "author", "text", "time", "topic", "label", "split"


class Ledger:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.executescript(_SCHEMA)

    def record(self, events: Iterable[Event], kinds: Set[str]) -> tuple[int, int]:
        """Stores what stands after all events, and counts the repeats and what was withdrawn."""
        run, texts = self._database.execute, 0
        for number, event in enumerate(events, 1):
            if isinstance(event, Withdrawal):
                run("INSERT INTO withdrawals VALUES (?,?,?,?,?)", (number, *event))
                continue
            texts += event.text is not None
            if run(_ADD, (number, *event[:4], *event[5:])).rowcount:
                wanted = [(number, *link) for link in event.links if link.kind in kinds]
                self._database.executemany("INSERT INTO links VALUES (?,?,?,?)", wanted)
        distinct, before = self.row("SELECT COUNT(text), COUNT(*) FROM activities")
        self._database.executescript(_WITHDRAW)
        return texts - distinct, before - self.row("SELECT COUNT(*) FROM activities")[0]

    def choose_posts(self, labelled: LabelTable | None) -> None:
        """Makes every text a post, with its label if it has one."""
        if labelled:
            rows = (
                (post, label, labelled.splits.get(post)) for post, label in labelled.labels.items()
            )
            self._database.executemany("INSERT INTO labels VALUES (?,?,?)", rows)
        self._database.executescript(_POSTS)

    def row(self, query: str) -> Any:
        return self._database.execute(query).fetchone()

    def posts(self) -> Iterator[dict[str, Any]]:
        for row in self._database.execute(
            f"SELECT {', '.join(_COLUMNS)} "
            "FROM posts JOIN activities a ON a.rowid = activity ORDER BY activity"
        ):
            pairs = zip(_COLUMNS, row, strict=True)
            yield {name: value for name, value in pairs if value or name not in ("topic", "split")}

    def choose_edges(self, as_in_paper: bool, min_links: int) -> None:
        """Selects the edges. A target who is no author must be linked `min_links` times.

        In the paper, authors are those with a labelled post, and only their edges count.
        """
        self._database.executescript(f"""
            CREATE TABLE authors (user PRIMARY KEY);
            INSERT INTO authors SELECT DISTINCT a.author
                FROM posts JOIN activities a ON a.rowid = activity
                WHERE a.author IS NOT NULL AND (labelled IS NOT NULL OR NOT {as_in_paper:d});
            CREATE TABLE edges AS
                SELECT source, target, COUNT(*) AS weight, MIN(time), MAX(time), kind FROM arcs
                WHERE source IS NOT target AND (source IN authors OR NOT {as_in_paper:d})
                GROUP BY source, target, kind;
            CREATE TABLE external AS
                SELECT target, SUM(weight) < {min_links:d} AS is_rare FROM edges
                WHERE target IS NOT NULL AND target NOT IN authors GROUP BY target;
            CREATE VIEW kept AS SELECT * FROM edges
                WHERE target IS NOT NULL
                AND target NOT IN (SELECT target FROM external WHERE is_rare);
        """)

    def edges(self) -> Iterator[tuple[Any, ...]]:
        return self._database.execute("SELECT * FROM kept")

    def links_by_kind(self) -> dict[str, int]:
        return dict(self._database.execute("SELECT kind, COUNT(*) FROM kept GROUP BY kind"))


@contextmanager
def ledger_beside(output: Path) -> Iterator[Ledger]:
    """Opens a temporary ledger on the output's disk, since the temporary folder may be small."""
    place = next(filter(Path.is_dir, [output.absolute(), *output.absolute().parents]))
    try:
        with (
            tempfile.TemporaryDirectory(prefix=".prepare-", dir=place) as folder,
            closing(sqlite3.connect(Path(folder, "ledger"))) as database,
        ):
            yield Ledger(database)
    except sqlite3.OperationalError as error:
        raise InputError(f"{place} could not hold what was read: {error}.") from error
