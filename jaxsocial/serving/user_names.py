"""Maps a user's id as written to the model's name for them, which in an export is a hash."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from jaxsocial.data.user_ids import NOBODY, handle_key, salted_hash


@dataclass
class UserNames:
    users: Sequence[str]  # the model's names for its users
    are_handles: bool  # so that case and a leading @ do not count
    salt: str | None = None
    ids: dict[str, str] = field(default_factory=dict)  # real ids of new edges' hashed users

    def key_of(self, user: str | None) -> str | None:
        """Returns a key that all spellings of one user share, or None for a placeholder."""
        if user is None or user in NOBODY:
            return None
        return handle_key(user) if self.are_handles else user

    def of(self, user: str | None) -> str | None:
        if (key := self.key_of(user)) is None:
            return None
        if self.salt is not None:
            return salted_hash(key, self.salt)
        return self._by_key.get(key, user) if self.are_handles else user

    def of_author(self, user: str | None) -> str | None:
        """Returns the model's name, or for an unknown user one that all their spellings share."""
        key = self.key_of(user)
        return (
            self._by_key.get(key, key)
            if key and self.are_handles and not self.salt
            else self.of(user)
        )

    def respelling(self, ids: Sequence[str]) -> dict[str, str | None]:
        """Maps an edge list's ids to names, where they differ. `ids` begins with `users`."""
        changes: dict[str, str | None] = {}
        for user in ids[len(self.users) :]:
            if (name := self.of(user)) != user:
                changes[user] = name
            if name and self.salt is not None:
                self.ids.setdefault(name, user)
            elif name and self.are_handles:
                self._by_key.setdefault(handle_key(user), name)
        return changes

    @cached_property
    def _by_key(self) -> dict[str, str]:
        return {handle_key(user): user for user in self.users}
