"""What `reproduce` does: it runs a paper's studies, and writes their tables and figure."""

from pathlib import Path

from jaxsocial.report.claims import claims_figure, claims_table
from jaxsocial.report.markup import as_markdown
from jaxsocial.report.text import ReportTable
from jaxsocial.store.outputs import write_text, writing_output
from jaxsocial.study.reproduce.claims import claims_of_paper_a, claims_of_paper_b
from jaxsocial.study.reproduce.config import ReproduceConfig
from jaxsocial.study.reproduce.finished import Finished
from jaxsocial.study.reproduce.running import run_studies
from jaxsocial.study.reproduce.tables import tables_of_paper_a, tables_of_paper_b

_PAPERS = {"a": (claims_of_paper_a, tables_of_paper_a), "b": (claims_of_paper_b, tables_of_paper_b)}


def reproduce(config: ReproduceConfig) -> tuple[list[ReportTable], Path]:
    """Returns the tables, and the folder that holds them with the figure and the studies."""
    studies = [Finished(study, job) for study, job in run_studies(config)]
    claims_of, tables_of = _PAPERS[str(config.paper)]
    claims = [claim for claim in claims_of(studies) if claim.by_corpus]
    tables = [table for table in (claims_table(claims), *tables_of(studies)) if table.rows]
    folder = Path(config.output, str(config.paper)).expanduser()
    write_text(folder / "tables.md", as_markdown(tables))
    (folder / "claims.png").unlink(missing_ok=True)
    for picture in claims_figure(claims):
        with writing_output(folder / "claims.png") as file:
            file.write_bytes(picture.rendered("png"))
    return tables, folder
