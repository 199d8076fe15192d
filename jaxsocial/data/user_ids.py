"""Which spellings of an id are one user, and which are nobody."""

import hashlib
import re
from collections.abc import Sequence

import numpy as np

from jaxsocial.data.characters import normalized
from jaxsocial.errors import InputError
from jaxsocial.runtime.progress import Notes

# What programs write for a gap. Nan and Na are names.
PLACEHOLDERS = frozenset(
    {"NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "NULL", "null", "Null", "\\N"}
    | {"None", "none", "NONE", "undefined", "[deleted]", "[removed]", "#NAME?", "#REF!", "#VALUE!"}
)
_HANDLE = re.compile(r"[\w.-]{2,60}(@[\w.-]+)?")
# Among random letters, a quarter of the pairs rise to a capital. In handles, few do.
_RISE, _LETTER_PAIR = re.compile("[a-z][A-Z]"), re.compile("(?=[a-zA-Z]{2})")
_LEAST_SHARE_OF_RISES, _RISES_OF_A_CODE, _IDS_COUNTED = 0.17, 4, 2000


def handle_key(user: str) -> str:
    """The same for all spellings of one handle."""
    return normalized("NFC", user).removeprefix("@").casefold()


def are_handles(ids: Sequence[str], case_sensitive: bool | None) -> bool:
    """Rather than codes in which case counts, such as Yelp's or YouTube's."""
    if case_sensitive is not None:
        return not case_sensitive
    sample = " ".join(ids[:: len(ids) // _IDS_COUNTED + 1])
    return len(_RISE.findall(sample)) <= _LEAST_SHARE_OF_RISES * len(_LETTER_PAIR.findall(sample))


def respellings(
    ids: Sequence[str], table: str, case_sensitive: bool | None, notes: Notes
) -> dict[str, str | None]:
    """What those of the distinct `ids` stand for that are not themselves. The earliest wins."""
    found: dict[str, str | None] = dict.fromkeys(PLACEHOLDERS.intersection(ids))
    if case_sensitive:
        return found
    # Hashes find the few candidates without a second copy of every id.
    hashes = np.fromiter((hash(handle_key(one)) for one in ids), np.int64, len(ids))
    _, group, sizes = np.unique(hashes, return_inverse=True, return_counts=True)
    firsts, handles, joined = dict[str, str](), are_handles(ids, case_sensitive), []
    for one in (ids[i] for i in np.flatnonzero(sizes[group] > 1).tolist()):
        if one not in found and (first := firsts.setdefault(handle_key(one), one)) != one:
            if case_sensitive is None and not (handles and _is_handle(first) and _is_handle(one)):
                raise InputError(
                    f"{table}: the ids {first[:60]!r} and {one[:60]!r} may be one user or two. "
                    "--nocase_sensitive_ids joins such ids, and --case_sensitive_ids keeps them "
                    "apart."
                )
            found[one] = first
            joined.append(f"{one!r} is {first!r}.")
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
    """Whoever has the salt can test for a name that they guess, but cannot list the names."""
    return hashlib.blake2b(name.encode(), digest_size=12, key=salt.encode()).hexdigest()
