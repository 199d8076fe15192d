"""The settings of the user representations."""

from dataclasses import dataclass, field

from jaxsocial.data.reads import Reads
from jaxsocial.embeddings.config import Node2VecConfig, SocializedConfig
from jaxsocial.settings import Settings, setting
from jaxsocial.users.table import GIVEN, USER_SOURCES


@dataclass(frozen=True)
class UsersConfig(Settings):
    title = "User vectors"

    gat_vectors: str | None = setting(
        None,
        "The user vectors that the GAT reads (default: your --user_vectors, or else n2v).",
        choices=lambda: [name for name in USER_SOURCES if name != "random"],
    )
    user_vectors: str | None = setting(
        None,
        "A file of your own user vectors, in word2vec's format or as a table. It serves "
        "--encoder=vectors and the GAT.",
    )
    user_dimensions: int = setting(200, "The size of random, pv and n2v vectors.", 1, 4096)
    pv_epochs: int | None = setting(
        None, "Paragraph Vector's epochs (default: 30, or up to 200 for less text).", 1
    )
    edge_weights: bool = setting(False, "node2vec and the GAT use the edges' weight column.")
    directed: bool = setting(False, "node2vec and the GAT use the edges' direction.")
    edge_types: bool = setting(False, "The GAT uses the edges' type column.")
    n2v_near_authors: bool = setting(
        False, "node2vec walks only among the authors and the users most linked to them."
    )
    node2vec: Node2VecConfig = field(default_factory=Node2VecConfig)
    socialized: SocializedConfig = field(default_factory=SocializedConfig)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.gat_vectors is None:
            object.__setattr__(self, "gat_vectors", GIVEN if self.user_vectors else "n2v")

    @property
    def reads_of_edges(self) -> Reads:
        return Reads.where(direction=self.directed, weights=self.edge_weights)
