"""Finds the users whom a text mentions or retweets."""

import re

from jaxsocial.data.characters import UNSPACED, unescaped
from jaxsocial.data.ends import KnownUsers

_LETTER = rf"[^\W{UNSPACED}]"
_MENTION = re.compile(
    rf"(?<![^\W{UNSPACED}])(?<![@./])(?:@({_LETTER}+(?:[.-]{_LETTER}+)*(?:@[a-z\d-]+(?:\.[a-z\d-]+)+)?|\w+)"
    r"|/?u/([\w-]{3,20}))"
)
_RETWEET, _WORD_END = re.compile(r"(?i)\s*rt\s*(?=@)"), re.compile(r"(?<=\S)(?!\w)")
_LONGEST_NAME = 60


def mentions_in(text: str, known: KnownUsers) -> list[tuple[str, str | None]]:
    """Lists the type and the user of each link. The user is None where a name's end is unclear."""
    if "@" not in text and "u/" not in text and "&" not in text:
        return []
    text = unescaped(text).replace("\\_", "_")  # Markdown escapes an underscore
    users = [_user(found, known) for found in _MENTION.finditer(text)]
    if _RETWEET.match(text) and users:  # the later mentions are by the original author
        return [("retweet", users[0])]
    return [("mention", user) for user in users]


def _user(mention: re.Match[str], known: KnownUsers) -> str | None:
    """Takes the longest known name that begins here, such as `name` from `@name.Then`."""
    written, start = mention[1] or mention[2], mention.start(mention.lastindex or 0)
    rest = mention.string[start : start + _LONGEST_NAME] if known.have_spaces else written
    ends = [found.start() for found in _WORD_END.finditer(rest)]
    if not known.have_spaces and "@" in written:  # name@server is not the local user `name`
        ends = [len(written)]
    names = (rest[:end] for end in reversed(ends) if rest[:end] in known)
    return next(names, None if known.have_spaces else written)
