"""Decides which spellings of an id are the same user, and which ids are missing values."""

import hashlib
import re
from collections.abc import Sequence

import numpy as np

from jaxsocial.data.characters import normalized
from jaxsocial.errors import InputError
from jaxsocial.runtime.progress import Notes

# What programs write for a missing value. Nan and Na are left out, since they are names.
PLACEHOLDERS = frozenset(
    {"NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "NULL", "null", "Null", "\\N"}
    | {"None", "none", "NONE", "undefined", "[deleted]", "[removed]", "#NAME?", "#REF!", "#VALUE!"}
)
# What else they write where there is no user. Unlike those above, these may be labels.
NOBODY = PLACEHOLDERS | {"-1", "-1.0", "-9", "-99", "-999", "-", "--", ".", "?", "[unknown]"}
_HANDLE = re.compile(r"[\w.-]{2,60}(@[\w.-]+)?")
# A rise is a small letter followed by a capital. A quarter of random pairs rise; few in handles do.
_RISE, _LETTER_PAIR = re.compile("[a-z][A-Z]"), re.compile("(?=[a-zA-Z]{2})")
_MAX_SHARE_OF_RISES, _RISES_OF_A_CODE, _SAMPLE_SIZE = 0.17, 4, 2000


def handle_key(user: str) -> str:
    """Returns a key that is the same for all spellings of one handle."""
    return normalized("NFC", user).removeprefix("@").casefold()


def are_handles(ids: Sequence[str], case_sensitive: bool | None) -> bool:
    """Says whether the ids are handles, and not case-sensitive codes like Yelp's or YouTube's."""
    if case_sensitive is not None:
        return not case_sensitive
    sample = " ".join(ids[:: len(ids) // _SAMPLE_SIZE + 1])
    return len(_RISE.findall(sample)) <= _MAX_SHARE_OF_RISES * len(_LETTER_PAIR.findall(sample))


def respellings(
    ids: Sequence[str], table: str, case_sensitive: bool | None, notes: Notes
) -> dict[str, str | None]:
    """Maps each variant of a handle to its first spelling in `ids`, and placeholders to None."""
    found: dict[str, str | None] = dict.fromkeys(NOBODY.intersection(ids))
    if case_sensitive:
        return found
    # Hashes find the few candidates without a second copy of every id.
    hashes = np.fromiter((hash(handle_key(user)) for user in ids), np.int64, len(ids))
    _, group, sizes = np.unique(hashes, return_inverse=True, return_counts=True)
    handles = are_handles(ids, case_sensitive)
    firsts, joined = dict[str, str](), []
    for user in (ids[i] for i in np.flatnonzero(sizes[group] > 1).tolist()):
        if user not in found and (first := firsts.setdefault(handle_key(user), user)) != user:
            if case_sensitive is None and not (handles and _is_handle(first) and _is_handle(user)):
                raise InputError(
                    f"{table}: the ids {first[:60]!r} and {user[:60]!r} may be one user or two. "
                    "--nocase_sensitive_ids joins such ids, and --case_sensitive_ids keeps them "
                    "apart."
                )
            found[user] = first
            joined.append(f"{user!r} is {first!r}.")
    if joined:
        notes.add(
            f"{table}: {len(joined):,} ids are a handle in another case or with an @, and count "
            "as that user.",
            example=joined[0],
        )
    return found


def _is_handle(user: str) -> bool:
    return bool(_HANDLE.fullmatch(handle_key(user))) and len(_RISE.findall(user)) < _RISES_OF_A_CODE


def salted_hash(name: str, salt: str) -> str:
    """Hashes a name. With the salt, anyone can test whether a guessed name is among the hashes."""
    return hashlib.blake2b(name.encode(), digest_size=12, key=salt.encode()).hexdigest()
