"""Decides, for training, what kind of value each column of text holds."""

from collections.abc import Collection, Iterable, Sequence
from functools import partial

import polars as pl

from hornbeam.cli import spellings
from hornbeam.cli.options import ReadOptions
from hornbeam.cli.tables import InputTable
from hornbeam.cli.values import DATES, NUMBERS, Notation, ValueReader, clean_text
from hornbeam.warn import warn_user

# A leading zero, or more digits than a float holds, marks a code.
_CODE = r"^(0[0-9]+|[0-9]{17,})$"
_WITH_UNIT = r"^[-+]?[0-9][0-9.,]* ?[^0-9.,\s][^0-9]{0,5}$"
_MOST_STRAY_WORDS, _MOST_STRAY_SHARE = 3, 0.05
_LABEL_TYPES = (pl.Categorical, pl.Enum)
_SAMPLE_ROWS = 10_000


def infer_columns(
    table: InputTable,
    names: Sequence[str],
    categorical: Collection[str] = (),
    numeric: Collection[str] = (),
    targets: Collection[str] = (),
) -> dict[str, pl.Series]:
    """These columns, each of the kind that its values have. One at a time is held as text."""
    options = table.options
    found = {
        name: NUMBERS
        if name in numeric
        else _notation(table.cells(name)[name], options, name in categorical)
        for name in names
        if table.head[name].dtype == pl.String
    }
    reader = ValueReader(table, {name: each for name, each in found.items() if each})

    def read(name: str) -> pl.Series:
        cells = table.cells(name)
        if name not in found:
            return mask_missing(cells[name], options)
        if found[name]:
            return reader.read(cells, name, takes_booleans=name in numeric)
        words = _words(cells[name], options, keeps_spelling=name in (*targets, *categorical))
        if words.dtype != pl.String:
            return words
        if name not in categorical:
            _warn_of_similar_labels(words)
        return words.cast(pl.Categorical)

    return {name: read(name) for name in names}


def stored_numbers(table: InputTable, names: Iterable[str]) -> dict[str, pl.Expr]:
    """Those of the columns that can stay in a folder's files, as `mask_missing` reads them."""

    def read(name: str, dtype: pl.DataType) -> pl.Expr:
        if table.options.missing:
            clean = partial(mask_missing, options=table.options)
            return pl.col(name).map_batches(clean, dtype, is_elementwise=True)
        return pl.col(name).fill_nan(None) if dtype.is_float() else pl.col(name)

    types = {} if table.scan is None else {name: table.head[name].dtype for name in names}
    return {name: read(name, x) for name, x in types.items() if x.is_float() or x.is_integer()}


def mask_missing(typed: pl.Series, options: ReadOptions) -> pl.Series:
    """`--missing -999` holds for a column that has a type of its own, too."""
    typed = typed.fill_nan(None) if typed.dtype.is_float() else typed
    if not options.missing or not (typed.dtype.is_numeric() or typed.dtype in _LABEL_TYPES):
        return typed
    return typed.zip_with(
        ~spellings.as_text(typed).is_in(options.missing).fill_null(False), typed.clear(len(typed))
    )


def _notation(cells: pl.Series, options: ReadOptions, is_categorical: bool) -> Notation | None:
    """A column with a few stray words keeps its notation, so that reading it names them."""
    text = clean_text(cells, options).drop_nulls()
    if text.is_empty() or text.str.contains(_CODE).any():
        return None
    sample = text.gather_every(len(text) // _SAMPLE_ROWS + 1)
    for notation in (NUMBERS, DATES):
        if all(2 * notation.parse_either(x).count() < len(x) for x in (sample, sample.unique())):
            continue
        strays = text.filter(notation.parse_either(text).is_null())
        if is_categorical:
            return notation if notation is NUMBERS and strays.is_empty() else None
        if strays.n_unique() <= _MOST_STRAY_WORDS or len(strays) <= _MOST_STRAY_SHARE * len(text):
            return notation
        warn_user(
            f"{cells.name!r} is read as labels, since {len(strays):,} of its values are not "
            f"{notation.noun}s, such as {strays[0]!r}; --categorical confirms that"
        )
    if not is_categorical and sample.n_unique() > 20 and sample.str.contains(_WITH_UNIT).all():
        warn_user(
            f"{cells.name!r} is read as labels, such as {sample[0]!r}; take the unit off if they "
            "are numbers, or confirm with --categorical"
        )
    return None


def _words(cells: pl.Series, options: ReadOptions, keeps_spelling: bool) -> pl.Series:
    """Booleans, or else labels."""
    text = clean_text(cells, options, as_labels=True)
    distinct = text.unique().drop_nulls()
    if _are_booleans(set(distinct.str.to_lowercase())):
        is_true_or_false = distinct.str.to_lowercase().is_in(spellings.BOOLEAN_PAIRS[0]).all()
        if not keeps_spelling or is_true_or_false or len(distinct) > 2:
            return spellings.booleans(text)
    # Among two-letter codes, NA is Namibia or North America.
    are_codes = len(distinct) and distinct.str.contains("^[A-Z]{2}$").all()
    if are_codes and "NA" not in (options.missing or ()):
        return text.set((spellings.tidy(cells) == "NA").fill_null(False), "NA")
    return text


def _warn_of_similar_labels(labels: pl.Series) -> None:
    """They are not merged, since `a` and `A` may well be two codes."""
    distinct = labels.unique().drop_nulls().sort()
    keys = distinct.str.normalize("NFKC").str.to_lowercase().str.strip_chars_end(".")
    for key in keys.filter(keys.is_duplicated()).head(1):
        first, second = distinct.filter(keys == key).head(2)
        warn_user(
            f"{labels.name!r} has both {first!r} and {second!r}, which are read as two labels; "
            "--categorical confirms that"
        )


def _are_booleans(words: set[str]) -> bool:
    """Single letters count only in pairs: a column of F alone may be of sexes."""
    whole = {"false", "true", "no", "yes"}
    letters = words - whole - {"0", "1"}
    return bool(words - {"0", "1"}) and letters in (set(), {"f", "t"}, {"n", "y"})
