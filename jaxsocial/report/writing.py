"""From a workdir to its report, and to its tables as Markdown and LaTeX."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jaxsocial.errors import InputError
from jaxsocial.report.analysis_tables import error_table, failure_tables
from jaxsocial.report.columns import column_values
from jaxsocial.report.config import ReportConfig
from jaxsocial.report.embedding_tables import embedding_sections
from jaxsocial.report.markup import as_latex, as_markdown
from jaxsocial.report.pseudonyms import Pseudonyms, anonymous_analysis, anonymous_results
from jaxsocial.report.study_tables import study_sections
from jaxsocial.report.text import corpus_title
from jaxsocial.runtime import hosts
from jaxsocial.store.outputs import refuse_overwriting, write_text
from jaxsocial.store.results import results_in, write_json
from jaxsocial.store.steps import digest_of
from jaxsocial.store.workdir import Workdir

FORMAT = 1
_OWN_START = r'(?s)(.{0,50}<meta name="generator" content="|(<!--|%) Tables by )jaxsocial'


def write_analysis_and_report(
    workdir: Workdir, results: Mapping[str, Any], analysis: Mapping[str, Any]
) -> None:
    def write() -> None:
        content = {"format": FORMAT, "of": _scores_digest(results), **analysis}
        write_json(workdir.path / "analysis.json", content, indent=None)
        write_report(ReportConfig(str(workdir.path.absolute())))

    hosts.on_leader(write)


def write_report(config: ReportConfig, posts: Any = None) -> list[Path]:
    """Gives the files written, the page first. `posts` is a table in memory, for --group_by."""
    from jaxsocial.report.page import report_page  # matplotlib is slow to import

    folder, results = results_in(config.workdir)
    usual = folder / "report.html"
    page = usual if config.anonymous else usual.with_stem("report-named")
    page = Path(config.output).expanduser() if config.output else page
    if (is_usual := page.resolve() == usual.resolve()) and not config.anonymous:
        raise InputError(f"{usual} is always anonymous. Choose another --output, or none.")
    tables = page.with_name("tables" if is_usual else f"{page.stem}-tables")
    files = [page, Path(f"{tables}.md"), Path(f"{tables}.tex")]
    for file in files if config.output else ():
        refuse_overwriting(file, _OWN_START)

    analysis, names = _analysis(folder, results), Pseudonyms()
    if config.anonymous:
        results, analysis = anonymous_results(results), anonymous_analysis(analysis, names)
    corpus = corpus_title(results["data"])
    by_column = []
    for column in config.group_by or ():
        if "posts" not in analysis:
            raise InputError("--group_by needs a `run` job that has ended with a report.")
        ids = dict(zip(analysis["posts"]["ids"], analysis["posts"]["checksums"], strict=True))
        values = column_values(
            results, config, posts, column, ids, names if config.anonymous else None
        )
        by_column.append(error_table(analysis, column, values, corpus))
    sections = study_sections if results["command"] == "run" else embedding_sections
    scores, failures = sections(results), [t for t in failure_tables(analysis, corpus) if t.rows]
    every = [*scores, *by_column, *failures]
    html = report_page(results, analysis, scores, by_column, failures)
    markdown = f"<!-- Tables by jaxsocial -->\n\n{as_markdown(every)}"
    latex = f"% Tables by jaxsocial\n{as_latex(every)}"
    for file, text in zip(files, (html, markdown, latex), strict=True):
        write_text(file, text)
    return files


def _analysis(folder: Path, results: dict[str, Any]) -> dict[str, Any]:
    path = folder / "analysis.json"
    try:
        analysis = json.loads(path.read_bytes()) if path.exists() else {}
    except ValueError as error:
        raise InputError(f"{path} is damaged. Repeat the job's command.") from error
    if analysis.get("format", FORMAT) > FORMAT:
        raise InputError(f"{path} is from a later jaxsocial. Please upgrade.")
    if analysis.get("of") == _scores_digest(results):
        return analysis
    results["notes"].append(
        "This report lacks its analyses. Repeating the job's command adds them, and trains no "
        "finished model again."
    )
    return {}


def _scores_digest(results: Mapping[str, Any]) -> str:
    return digest_of({name: record["test"] for name, record in results["models"].items()})
