"""A table's encoding and escaping. Both come from flags, and are never guessed."""

from typing import NamedTuple

from jaxsocial.errors import InputError

ROLES = (
    *("posts", "edges", "timelines", "labels", "author_labels", "labelled"),
    *("baseline", "user_vectors"),
)


class TextFormat(NamedTuple):
    encoding: str = "utf-8"
    role: str = "posts"
    is_inherited: bool = False  # the encoding was named for all files, and not for this one
    backslash_escapes: bool = False

    @classmethod
    def of(cls, encodings: str, role: str, backslash_escapes: bool | None = False) -> "TextFormat":
        """Returns one table's format from a value of --encoding, such as `cp1252,edges=utf-8`."""
        named = encodings_in(encodings)
        is_inherited = role not in named and "" in named and role not in ("posts", "labels")
        encoding = named.get(role) or named.get("", "utf-8")
        return cls(encoding, role, is_inherited, bool(backslash_escapes))

    def flag(self, encoding: str) -> str:
        """Returns the --encoding flag that gives this file `encoding`, for use in messages."""
        if self.role in ("posts", "labels"):
            return f"--encoding={encoding}"
        others = f"{self.encoding}," * (self.is_inherited and self.encoding != "utf-8")
        return f"--encoding={others}{self.role}={encoding}"


UTF_8 = TextFormat()


def encodings_in(written: str) -> dict[str, str]:
    """Parses --encoding into an encoding for each role. The key "" holds the default."""
    named: dict[str, str] = {}
    for part in written.lower().split(","):
        role, _, encoding = map(str.strip, part.rpartition("="))
        if role not in ("", *ROLES) or named.setdefault(role, encoding) != encoding:
            raise InputError(
                f"--encoding={written} must name one encoding for all files, and at most one for "
                f"each of {', '.join(ROLES)}, as in cp1252,edges=utf-8."
            )
        try:
            "text".encode(encoding)
        except (LookupError, ValueError) as error:
            raise InputError(f"--encoding={encoding} is not a text encoding.") from error
    return named
