"""`sample`: draws a sheet to label from a pile, with a model or without one."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from jaxsocial.data.groups import Grouping
from jaxsocial.data.pile import PileBuilder
from jaxsocial.data.tables.frames import rereadable
from jaxsocial.data.tables.table import Source
from jaxsocial.runtime.progress import Notes
from jaxsocial.serving import sheet
from jaxsocial.serving.config import PredictConfig
from jaxsocial.store.outputs import refuse_overwriting
from jaxsocial.study.measure.config import SampleConfig
from jaxsocial.study.measure.reading import classes_of, posts_of, tables_of


def draw_sheet(config: SampleConfig, frames: Mapping[str, Source]) -> list[dict[str, Any]]:
    """Returns the sheet's rows, and writes them to --output if there is one."""
    notes = Notes()
    tables = tables_of(config, frames, notes)
    if config.workdir:
        return _with_model(config, tables)
    output = Path(config.output).expanduser() if config.output else None
    if output:
        inputs = [table for table in tables.values() if isinstance(table, Path)]
        refuse_overwriting(output, sheet.START, inputs)
    posts, classes = posts_of(config, rereadable(tables["posts"]), notes), classes_of(config)
    sheets = posts.sheets(tables.get("labelled"), classes)
    grouping = Grouping.of(config.design.group_by, posts)
    builder = PileBuilder(grouping)
    for part in posts.parts(classes, columns=grouping.columns):
        builder.add(part)
        sheets.recognise(part.posts)
    pile = builder.pile(config.design.unit, config.tables.case_sensitive_ids, notes)
    drawn = sheet.draw_posts(pile, sheets, config.size, config.design, notes)
    again = replace(posts, notes=Notes(quiet=True))
    made = sheet.sheet_of(drawn, again, posts.kept_columns(config.keep_columns))
    if output:
        made.write(output, classes or sorted(pile.votes.labels | sheets.votes.labels))
    return made.records


def _with_model(config: SampleConfig, tables: Mapping[str, Source]) -> list[dict[str, Any]]:
    from jaxsocial.serving.loaded import Loaded  # these import JAX
    from jaxsocial.serving.prediction import predict
    from jaxsocial.serving.saved import SavedModels

    shared = {flag: value for flag, value in config.items() if flag in PredictConfig.flags()}
    asked = PredictConfig.of({**shared, "to_label": config.size})
    loaded = Loaded(SavedModels.at(config.workdir), None, None)
    return predict(loaded, asked, tables, keeps_rows=True).rows
