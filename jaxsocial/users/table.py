"""The user representations. Each is an --encoder, and a choice of --gat_vectors."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jaxsocial.users.config import UsersConfig
    from jaxsocial.users.source import UserSource

GIVEN = "vectors"
# As module:class, so that --help imports none of them.
USER_SOURCES = {
    "random": "jaxsocial.users.trained:TrainedUsers",
    "pv": "jaxsocial.users.paragraph:ParagraphUsers",
    "n2v": "jaxsocial.users.node2vec:Node2VecUsers",
    "swe": "jaxsocial.users.socialized:SocializedUsers",
    "brw": "jaxsocial.users.socialized:BiasedWalkUsers",
    GIVEN: "jaxsocial.users.given:GivenUsers",
}


def user_source(name: str, settings: "UsersConfig") -> "UserSource":
    return resolve_name(USER_SOURCES[name])(settings)
