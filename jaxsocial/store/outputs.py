"""Files that people open, and may edit. A hidden receipt tells whether one is as we wrote it."""

import csv
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from jaxsocial.errors import InputError
from jaxsocial.runtime.progress import log
from jaxsocial.store.checksums import checksum_of
from jaxsocial.store.files import replacing

_LONGEST_START = 200
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")


def refuse_overwriting(
    path: Path, own_start: str, inputs: Sequence[Path] = (), flag: str = "output"
) -> None:
    """Refuses a file that the user names, unless it is our own and matches `own_start`."""
    if _is_stream(path):
        return
    path = _target(path)
    is_input = path.exists() and any(one.exists() and path.samefile(one) for one in inputs)
    if is_input or not _is_ours(path) or not _begins_with(path, own_start):
        raise InputError(
            f"{path} exists, and is not an earlier output as jaxsocial wrote it. Move it, or "
            f"choose another --{flag}."
        )


@contextmanager
def writing_output(path: Path) -> Iterator[Path]:
    """Yields a path to write to, which takes the place of `path` once the block ends well."""
    if _is_stream(path):
        yield path
        return
    with replacing(path := _target(path)) as partial:
        yield partial
        make_way(path, partial)


def _is_stream(path: Path) -> bool:
    """Says whether it is a named pipe or a device, which can only be written straight through."""
    return path.exists() and not (path.is_file() or path.is_dir())


def _target(path: Path) -> Path:
    return path.resolve() if path.is_symlink() else path


def make_way(path: Path, new: Path) -> None:
    """Prepares for `new` to be renamed to `path`. A file that someone has edited there is kept."""
    checksum = checksum_of(new)
    if not _is_ours(path) and not (path.is_file() and checksum_of(path) == checksum):
        _keep_beside(path)
    with replacing(receipt_of(path)) as partial:
        partial.write_text(str(checksum), encoding="ascii")


def remove_output(path: Path) -> None:
    """Removes an output that is out of date. One that someone has edited gets another name."""
    if receipt_of(path).exists():
        path.unlink(missing_ok=True) if _is_ours(path) else _keep_beside(path)
        receipt_of(path).unlink()


def _keep_beside(path: Path) -> None:
    names = (path.with_stem(f"{path.stem}-kept-{number}") for number in itertools.count(1))
    kept = path.rename(next(name for name in names if not name.exists()))
    log.warning("%s may have been edited, so it is kept as %s.", path, kept.name)


def receipt_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.crc")


def write_text(path: Path, text: str) -> None:
    with writing_output(path) as partial:
        partial.write_text(text, encoding="utf-8", errors="surrogateescape")


def write_csv(
    path: Path, header: Sequence[str], rows: Iterable[Sequence[object]], encoding: str = "utf-8"
) -> None:
    with writing_output(path) as partial, partial.open("w", encoding=encoding, newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(_as_text, header))
        writer.writerows(
            ["" if cell is None else _as_text(str(cell)) for cell in row] for row in rows
        )


def write_workbook(
    path: Path,
    header: Sequence[str],
    rows: Sequence[Sequence[object]],
    picked: Iterable[int],
    choices: Sequence[str],
) -> None:
    """Writes an xlsx file in which text stays text, and the `picked` columns offer `choices`."""
    import openpyxl  # slow to import
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
    from openpyxl.worksheet.datavalidation import DataValidation

    book = openpyxl.Workbook()
    sheet, listed = book.worksheets[0], book.create_sheet("choices")
    sheet.title, sheet.freeze_panes, listed.sheet_state = "posts", "A2", "hidden"
    for page, table in ((sheet, [header, *rows]), (listed, [[choice] for choice in choices])):
        for row, values in enumerate(table, 1):
            for column, value in enumerate(values, 1):
                cell = page.cell(row, column, value if isinstance(value, float) else None)
                cell.alignment = openpyxl.styles.Alignment(vertical="top", wrap_text=column == 2)
                if not isinstance(value, float | None):
                    cell.value = ILLEGAL_CHARACTERS_RE.sub(" ", str(value))
                    cell.data_type, cell.number_format = "s", "@"
    sheet.column_dimensions["B"].width = 90
    if choices:
        rule = DataValidation("list", f"choices!$A$1:$A${len(choices)}", showErrorMessage=True)
        for letter in (openpyxl.utils.get_column_letter(column + 1) for column in picked):
            rule.add(f"{letter}2:{letter}{len(rows) + 1}")
        sheet.add_data_validation(rule)
    with writing_output(path) as partial:
        book.save(partial)


def _is_ours(path: Path) -> bool:
    """Says whether a file is as we wrote it, or absent or empty, so that nothing is lost."""
    if not path.is_file() or not path.stat().st_size:
        return not path.is_dir()
    receipt = receipt_of(path)
    return receipt.is_file() and receipt.read_bytes() == b"%d" % checksum_of(path)


def _begins_with(path: Path, pattern: str) -> bool:
    if not path.exists():
        return True
    with path.open(encoding="utf-8", errors="replace") as file:
        return not (start := file.read(_LONGEST_START)) or bool(re.match(pattern, start))


def _as_text(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from running the cell as a formula."""
    is_formula = cell.startswith(("=", "+", "-", "@", "\t", "\r")) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell


def without_apostrophe(cell: str) -> str:
    """Takes away the apostrophe that `write_csv` put before a formula."""
    return cell[1:] if cell.startswith("'") and _as_text(cell[1:]) == cell else cell
