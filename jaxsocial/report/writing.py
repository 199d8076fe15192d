"""Writes a workdir's report, with its tables as Markdown and LaTeX and its figures as PDF."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jaxsocial.errors import InputError
from jaxsocial.report.analysis_tables import error_tables
from jaxsocial.report.columns import column_values
from jaxsocial.report.config import ReportConfig
from jaxsocial.report.markup import as_latex, as_markdown
from jaxsocial.report.methods import methods_of
from jaxsocial.report.pseudonyms import Pseudonyms, anonymous_analysis, anonymous_results
from jaxsocial.report.side_by_side import side_by_side
from jaxsocial.report.text import Json, ReportTable, numbered
from jaxsocial.runtime.progress import log
from jaxsocial.store.outputs import refuse_overwriting, remove_output, write_text, writing_output
from jaxsocial.store.results import results_in, write_json
from jaxsocial.store.steps import digest_of
from jaxsocial.store.workdir import ANALYSIS, Workdir

FORMAT = 1
# A file that begins like this is an earlier report's, and may be overwritten.
_OWN_START = r'(?s)(.{0,50}<meta name="generator" content="|(<!--|%) Tables by )jaxsocial'


def write_analysis_and_report(workdir: Workdir, results: Json, analysis: Json) -> None:
    def write(path: Path) -> None:
        write_json(path, {"format": FORMAT, "of": _scores_digest(results), **analysis}, indent=None)
        write_report(ReportConfig(str(path.parent.absolute())))

    workdir.write(ANALYSIS, write)


def write_report(config: ReportConfig, posts: Any = None) -> list[Path]:
    """Returns the files written, the page first. `posts` is a table in memory, for --group_by."""
    from jaxsocial.report.page import report_page, sections_of  # matplotlib is slow to import

    if len(config.workdirs) > 1:
        return _write_side_by_side(config)
    folder, results = results_in(config.workdirs[0])
    usual = folder / "report.html"
    page = usual if config.anonymous else usual.with_stem("report-named")
    page = Path(config.output).expanduser() if config.output else page
    if (is_usual := page.resolve() == usual.resolve()) and not config.anonymous:
        raise InputError(f"{usual} is always anonymous. Choose another --output, or none.")
    prefix = "" if is_usual else f"{page.stem}-"
    files = _files(page, prefix, is_users_choice=bool(config.output))

    analysis = _load_analysis(folder, results)
    names = Pseudonyms() if config.anonymous else None
    if names is not None:
        results, analysis = anonymous_results(results), anonymous_analysis(analysis, names)
    by_column = []
    for column in config.group_by or ():
        if "posts" not in analysis:
            raise InputError("--group_by needs a `run` job that has ended with a report.")
        ids = dict(zip(analysis["posts"]["ids"], analysis["posts"]["checksums"], strict=True))
        values = column_values(results, config, posts, column, ids, names)
        by_column += error_tables(analysis, column, values)
    if config.group_by and "judged" not in analysis["posts"]:
        log.warning("False-positive and false-negative rates need a job in a new --workdir.")
    sections = sections_of(results, analysis, by_column)
    methods = methods_of(results)
    tables = [table for section in sections for table in section.tables]
    _write(files, report_page(results, analysis, sections, methods), tables)
    write_text(text := page.with_name(f"{prefix}methods.txt"), "\n\n".join(methods) + "\n")
    pictures = {f"{p.name}.pdf": p for section in sections for p in section.pictures}
    figures = page.with_name(f"{prefix}figures")
    for name, picture in pictures.items():
        with writing_output(figures / name) as file:
            file.write_bytes(picture.rendered("pdf"))
    for earlier in {*figures.glob("*.pdf")} - {figures / name for name in pictures}:
        remove_output(earlier)
    return [*files, text, *[figures] * bool(pictures)]


def _write_side_by_side(config: ReportConfig) -> list[Path]:
    from jaxsocial.report.page import Section, rendered_page

    if config.group_by or not config.anonymous:
        raise InputError("--group_by and --noanonymous are for the report of a single workdir.")
    page = Path(config.output or "comparison.html").expanduser()
    files = _files(page, f"{page.stem}-", is_users_choice=True)
    jobs = dict(map(results_in, config.workdirs))
    shared = os.path.commonpath([folder.resolve().parent for folder in jobs])
    table = side_by_side({str(path.resolve().relative_to(shared)): jobs[path] for path in jobs})
    html = rendered_page("Comparison", [Section("", [table])], [f"{len(jobs)} jobs compared"])
    _write(files, html, [table])
    return files


def _files(page: Path, prefix: str, is_users_choice: bool) -> list[Path]:
    """Returns the paths of the page and its tables, unless the user chose a file of their own."""
    files = [page, page.with_name(f"{prefix}tables.md"), page.with_name(f"{prefix}tables.tex")]
    for file in files if is_users_choice else ():
        refuse_overwriting(file, _OWN_START)
    return files


def _write(files: Sequence[Path], html: str, tables: Sequence[ReportTable]) -> None:
    markdown = f"<!-- Tables by jaxsocial -->\n\n{as_markdown(numbered(tables))}"
    latex = f"% Tables by jaxsocial\n{as_latex(tables)}"
    for file, text in zip(files, (html, markdown, latex), strict=True):
        write_text(file, text)


def _load_analysis(folder: Path, results: dict[str, Any]) -> dict[str, Any]:
    path = folder / ANALYSIS
    try:
        analysis = json.loads(path.read_bytes()) if path.exists() else {}
    except ValueError as error:
        raise InputError(f"{path} is damaged. Repeat the job's command.") from error
    if analysis.get("format", FORMAT) > FORMAT:
        raise InputError(f"{path} is from a later jaxsocial. Please upgrade.")
    # Earlier releases left an old analysis beside the results of a job with --noreport.
    if analysis.get("of") == _scores_digest(results) and results["config"].get("report", True):
        return analysis
    results["notes"].append(
        "This report lacks its analyses. Repeating the job's command adds them, and trains no "
        "finished model again."
    )
    return {}


def _scores_digest(results: Json) -> str:
    return digest_of({name: record["test"] for name, record in results["models"].items()})
