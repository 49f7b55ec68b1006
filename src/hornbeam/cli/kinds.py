"""Decides, for training, what kind of value each column of text holds."""

from collections.abc import Collection, Sequence

import polars as pl

from hornbeam.cli import spellings
from hornbeam.cli.errors import quoted
from hornbeam.cli.options import ReadOptions
from hornbeam.cli.tables import InputTable
from hornbeam.cli.values import DATES, NUMBERS, Notation, ValueReader
from hornbeam.warn import warn_user

# A leading zero, or more digits than a float holds, marks a code.
_CODE = r"^(0[0-9]+|[0-9]{17,})$"
_AMOUNT = r"[-+]?[0-9][0-9.,]*"
_WITH_SHORT_UNIT = rf"^{_AMOUNT} ?[^0-9.,\s][^0-9]{{0,5}}$"
# With # for each number: 1,200 square feet, 10h 10m, 5'11", 40 m2, Rs. 500, or a bare number.
_MEASURE = (
    r"""^(?:# ?[\pL°%/'"][\pL°%/'"²³.@ -]{0,20}){1,4}(?:#")?$|^#(?: ?\pL{1,2}#)?$"""
    r"|^(?:USD|EUR|GBP|JPY|CHF|INR|CNY|CAD|AUD|Rs\.?|kr\.?|[A-Z]{1,2}\p{Currency_Symbol}) ?#$"
)
_MOST_UNITS, _LEAST_SHARE_WITH_UNITS, _MOST_PLAIN_LABELS = 5, 0.8, 20
# Other scripts, decoded as Windows-1252, are runs of its accented letters and signs.
_MOJIBAKE = r"[\xa1-\xff]{4}"
_MOST_STRAY_WORDS, _MOST_STRAY_SHARE = 3, 0.05
_SAMPLE_ROWS = 10_000


def infer_columns(
    table: InputTable,
    names: Sequence[str],
    categorical: Collection[str],
    numeric: Collection[str],
    targets: Collection[str],
) -> dict[str, pl.Series]:
    """Reads each column as the kind that its values have. Few at a time are held as text."""
    categorical, numeric = set(categorical), set(numeric)
    texts = [name for name in names if table.head[name].dtype == pl.String]
    found = {
        name: _notation(cells[name], table.options, name in categorical)
        for name, cells in table.each_column([x for x in texts if x not in numeric])
    }
    notations = {name: each for name in texts if (each := found.get(name, NUMBERS))}
    reader = ValueReader(table, notations)

    def read(name: str, cells: pl.DataFrame) -> pl.Series:
        if name not in found or found[name]:
            return reader.read(cells, name, takes_booleans=name in numeric)
        return _words(cells[name], table.options, name in categorical, name in targets)

    return {name: read(name, cells) for name, cells in table.each_column(names)}


def _notation(cells: pl.Series, options: ReadOptions, is_categorical: bool) -> Notation | None:
    """Returns a column's notation, even with a few stray words, so that reading it names them."""
    text = spellings.clean_text(cells, options).drop_nulls()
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
            f"{notation.noun}s, such as {quoted(strays[0])}; --categorical confirms that"
        )
    if not is_categorical and (example := _number_with_unit(sample)):
        warn_user(
            f"{cells.name!r} is read as labels, such as {quoted(example)}; take the unit off if "
            "they are numbers, or confirm with --categorical"
        )
    return None


def _number_with_unit(text: pl.Series) -> str | None:
    """Returns an example if most values are numbers with a unit, and they are many."""
    if text.n_unique() <= _MOST_PLAIN_LABELS:
        return None
    # Addresses and codes start with numbers too, but what follows varies far more than units do.
    shapes = text.str.replace_all(_AMOUNT, "#")
    units = shapes.filter(shapes.str.contains(_MEASURE)).rename("shape").value_counts()
    usual = units.top_k(_MOST_UNITS, by=["count", "shape"])["shape"]
    fits = shapes.is_in(usual.implode()) | text.str.contains(_WITH_SHORT_UNIT)
    examples = text.filter(fits & (shapes != "#"))
    is_usual = fits.sum() >= _LEAST_SHARE_WITH_UNITS * len(text)
    return examples[0] if is_usual and 2 * len(examples) >= len(text) else None


def lacks_value(cells: pl.Series, options: ReadOptions) -> pl.Series:
    """Marks the cells of a target that would be read as missing."""
    if cells.dtype != pl.String:
        return spellings.mask_missing(cells, options).is_null()
    if _notation(cells, options, is_categorical=True):
        return spellings.clean_text(cells, options).is_null()
    return _words(cells, options, is_categorical=True, is_target=True).is_null()


def _words(
    cells: pl.Series, options: ReadOptions, is_categorical: bool, is_target: bool
) -> pl.Series:
    """Reads a column as booleans, or else as labels."""
    text = spellings.clean_text(cells, options, as_labels=True)
    distinct = text.unique().drop_nulls().sort()
    words = set(distinct.str.to_lowercase())
    keeps_spelling = (is_categorical or is_target) and len(distinct) <= 2
    if _are_booleans(words) and (not keeps_spelling or words <= {"false", "true"}):
        return spellings.booleans(text)
    if not options.encoding and len(odd := distinct.filter(distinct.str.contains(_MOJIBAKE))):
        warn_user(f"{cells.name!r} has {quoted(odd[0])}, which looks garbled; see --encoding")
    # Among two-letter codes, NA is Namibia or North America.
    if words and distinct.str.contains("^[A-Z]{2}$").all() and "NA" not in (options.missing or ()):
        text = text.set((spellings.tidy(cells) == "NA").fill_null(False), "NA")
    if not is_categorical:
        _warn_of_similar_labels(distinct)
    return text.cast(pl.Categorical)


def _warn_of_similar_labels(distinct: pl.Series) -> None:
    """Names two labels that nearly match. They stay apart, as `a` and `A` may be two codes."""
    distinct = distinct.filter(distinct.str.len_bytes() <= spellings.LONGEST_WORD)
    keys = distinct.str.normalize("NFKC").str.to_lowercase().str.strip_chars_end(".")
    for key in keys.filter(keys.is_duplicated()).head(1):
        first, second = distinct.filter(keys == key).head(2)
        warn_user(
            f"{distinct.name!r} has both {quoted(first)} and {quoted(second)}, which are read as "
            "two labels; --categorical confirms that"
        )


def _are_booleans(words: set[str]) -> bool:
    """Tells whether words are booleans. Letters count only in pairs, as F alone may be a sex."""
    letters = words - {"false", "true", "no", "yes", "0", "1"}
    return bool(words - {"0", "1"}) and letters in (set(), {"f", "t"}, {"n", "y"})
