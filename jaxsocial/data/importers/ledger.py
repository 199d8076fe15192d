"""Holds a platform's activities in SQLite, so that memory does not grow with a dump."""

import sqlite3
import tempfile
from collections.abc import Iterable, Iterator, Set
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from jaxsocial.data.importers.activity import Activity
from jaxsocial.data.label_tables import LabelTable
from jaxsocial.errors import InputError

_SCHEMA = """
    PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -100000;
    CREATE TABLE activities (id TEXT UNIQUE, author, text, time, copy_of, alias TEXT, topic);
    CREATE TABLE links (activity, kind, user, post TEXT);
    CREATE TABLE deletions (id TEXT);
    CREATE TABLE labels (id TEXT PRIMARY KEY, label, split);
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

    def record(self, activities: Iterable[Activity], kinds: Set[str]) -> tuple[int, int]:
        """Stores the activities, and returns the numbers of repeated and of later deleted ones."""
        run, repeats = self._database.execute, 0
        for activity in activities:
            row = *activity[:4], activity.copy_of, activity.alias, activity.topic
            if activity.is_deletion:
                run("INSERT INTO deletions VALUES (?)", [activity.id])
                continue
            new = run("INSERT OR IGNORE INTO activities VALUES (?,?,?,?,?,?,?)", row)
            if new.rowcount:
                wanted = [(new.lastrowid, *link) for link in activity.links if link.kind in kinds]
                self._database.executemany("INSERT INTO links VALUES (?,?,?,?)", wanted)
            else:
                repeats += activity.text is not None
        return repeats, run("DELETE FROM activities WHERE id IN deletions").rowcount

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
