"""Parses numbers, dates, booleans and missing values as people write them, or gives null."""

import re
from collections.abc import Iterable
from datetime import date

import polars as pl

from hornbeam.cli.options import ReadOptions

MISSING_LABELS = (
    *("NA", "N/A", "n/a", "NaN", "nan", "NULL", "Null", "null", "None", "<NA>", "\\N", "?", "-"),
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"),
)
# Among numbers or dates, more words mean nothing, and their letter case does not matter.
MISSING_VALUES = (*map(str.lower, MISSING_LABELS), "nat", "nil", "n.a.", ".", "--", "\u2013", "—")
BOOLEAN_PAIRS = (("false", "true"), ("no", "yes"), ("f", "t"), ("n", "y"))
# Rules and separators, as exports put below or between their rows. It also matches an empty cell.
FILLER = r"^(?:[-=_*+.:#~,;|\s]{2,}|[,;|])?$"
# A workbook counts its times of day and its durations from this day.
DAY_ZERO = date(1899, 12, 31)
# Longer text is no number or name, and is spared NFKC, which can make it 18 times as long.
LONGEST_WORD = 2000

_CURRENCY = r"\s?\p{Currency_Symbol}\s?"
_NUMBER = (
    r"(?i)^[+-]?(?:inf|infinity|(?:(?:\d+|[1-9]\d?\d?(?:[{group} ']\d\d\d)+{lakhs})"
    r"(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[+-]?\d+)?)$"
)
_NUMBERS = {
    "point": _NUMBER.format(mark=".", group=",", lakhs=r"|[1-9]\d?(?:,\d\d)+,\d\d\d"),
    "comma": _NUMBER.format(mark=",", group=".", lakhs=""),
}
_MOMENT = (
    r"(?i)^(?<date>[0-9a-z]+[-/., ]+[0-9a-z]+[-/., ]+[0-9]+)"
    r"(?:(?:T|,? +)(?<hour>[01]?[0-9]|2[0-3]):(?<minute>[0-5][0-9])"
    r"(?::(?<second>[0-5][0-9])(?:[.,](?<fraction>[0-9]+))?)? ?(?<half>[ap]m)?"
    r" ?(?:Z|UTC|GMT)?(?<zone>[+-][0-9]{2}:?(?:[0-9]{2})?)?)?$"
)
_ZONE = r"(?i):.*(?:Z|UTC|GMT|[+-][0-9:]+)$"
_LOCAL_ZONE = r":.*[+-][0:]*[1-9][0-9:]*$"
# polars reads these several times as fast by itself.
_COMMON_DATES = {
    r"^\d{4}-\d\d-\d\d$": "%Y-%m-%d",
    r"^\d{4}-\d\d-\d\d \d\d:\d\d:[0-5]\d$": "%Y-%m-%d %H:%M:%S",
    r"^\d{4}-\d\d-\d\dT\d\d:\d\d:[0-5]\d$": "%Y-%m-%dT%H:%M:%S",
}


def as_text(cells: pl.Series) -> pl.Series:
    """Returns a typed column as a person would write it."""
    if cells.dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return cells.dt.to_string() if cells.dtype == pl.Duration else cells.cast(pl.String)


def tidy(text: pl.Series) -> pl.Series:
    """Removes the differences that cannot be seen."""
    if text.str.contains(r"[^\x00-\x7f]").any():
        text = text.str.normalize("NFC").str.replace_all("[\u00a0\u202f]", " ")
    return text.str.strip_chars().replace("", None)


def clean_text(cells: pl.Series, options: ReadOptions, as_labels: bool = False) -> pl.Series:
    """Returns tidy text, with null for each spelling of a missing value."""
    if not options.missing and cells.str.contains(r"^-?[0-9](?:[ -~]*[0-9])?$").all():
        return cells  # as most columns of numbers and dates are
    text = tidy(cells)
    if as_labels:
        is_missing = text.is_in(MISSING_LABELS) & ~text.is_in(options.not_missing or [])
    else:
        is_missing = text.str.to_lowercase().is_in(MISSING_VALUES)
    return text.set((is_missing | text.is_in(options.missing or [])).fill_null(False), None)


def mask_missing(typed: pl.Series, options: ReadOptions) -> pl.Series:
    """Puts null for NaN, and for `--missing -999`, in a column that has a type of its own."""
    typed = typed.fill_nan(None) if typed.dtype.is_float() else typed
    if options.missing and (typed.dtype.is_numeric() or typed.dtype in (pl.Categorical, pl.Enum)):
        is_missing = as_text(typed).is_in(options.missing).fill_null(False)
        return typed.zip_with(~is_missing, typed.clear(len(typed)))
    return typed


def filler_words(options: ReadOptions) -> set[str]:
    """Returns the spellings of a missing value, in lower case, but for those that are labels."""
    words = {*MISSING_VALUES, *map(str.lower, options.missing or ())}
    return words.difference(map(str.lower, options.not_missing or ()))


def is_filler(cells: Iterable[str], options: ReadOptions) -> bool:
    words = filler_words(options)
    return all(x.lower() in words or re.match(FILLER, x) for x in map(str.strip, cells))


def booleans(text: pl.Series) -> pl.Series:
    truths = {word: bool(truth) for pair in BOOLEAN_PAIRS for truth, word in enumerate(pair)}
    return text.str.to_lowercase().replace_strict(truths, default=None, return_dtype=pl.Boolean)


def numbers(text: pl.Series, decimal: str) -> pl.Series:
    """Parses numbers with a decimal "point" or "comma"."""
    plain = text.cast(pl.Float64, strict=False)
    is_plain = plain.null_count() == text.null_count()
    if is_plain and (decimal == "point" or not text.str.contains(".", literal=True).any()):
        return plain
    bare = text if is_plain else _undecorated(text)
    bare = bare.filter(fits := bare.str.contains(_NUMBERS[decimal]).fill_null(False))
    digits = bare.str.replace_all("[, ']" if decimal == "point" else "[. ']", "")
    values = digits.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return plain.clear(len(text)).scatter(fits.arg_true(), values)


def _undecorated(text: pl.Series) -> pl.Series:
    text = text.set((text.str.len_bytes() > LONGEST_WORD).fill_null(False), None)
    text = text.str.normalize("NFKC") if not text.str.contains("[²³¹]").any() else text
    text = text.str.replace_many(["\u2212", "\u2013", "\u2019"], ["-", "-", "'"])
    text = text.str.replace(f"^([-+(]?){_CURRENCY}", "$1").str.replace(f"{_CURRENCY}$", "")
    text = text.str.replace(r"^\((.+)\)$|^(.+)-$", "-$1$2")
    return text.str.replace(r" ?%$", "e-2")


def dates(text: pl.Series, first: str) -> pl.Series:
    """Parses times into UTC, with the "day" or the "month" first unless a year or a name is."""
    for shape, form in _COMMON_DATES.items():
        if text.str.contains(shape).all():
            return text.str.to_datetime(form, time_unit="us", strict=False)
    distinct = text.unique().drop_nulls()
    parts = distinct.str.extract_groups(_MOMENT).struct.unnest()
    moments = parts.select(_moment(_day(first))).to_series()
    return text.replace_strict(distinct, moments, default=None).cast(pl.Datetime("us"))


def with_zone(values: pl.Series, text: pl.Series) -> pl.Series:
    """Gives parsed times a zone if their text had one. A model keeps only whether that is UTC."""
    if values.dtype != pl.Datetime or not text.str.contains(_ZONE).any():
        return values
    is_local = text.str.contains(_LOCAL_ZONE).any()
    return values.dt.replace_time_zone("UTC").dt.convert_time_zone(
        "Etc/GMT-1" if is_local else "UTC"
    )


def dates_or_times(text: pl.Series, first: str) -> pl.Series:
    """Parses dates, and takes a time of day by itself as one on `DAY_ZERO`."""
    return dates(text.str.replace(r"^\d\d?:", f"{DAY_ZERO} $0"), first)


def durations(text: pl.Series, first: str) -> pl.Series:
    """Parses a workbook's durations from among text, where they are spelled as early dates."""
    moments = dates_or_times(text, first)
    elapsed = moments - pl.Series([DAY_ZERO]).cast(moments.dtype)
    return elapsed.zip_with((moments.dt.year() <= 1900).fill_null(False), elapsed.clear(len(text)))


def _day(first: str) -> pl.Expr:
    written, order = pl.col("date"), "%d %m" if first == "day" else "%m %d"
    words = written.str.replace_all("[-/., ]+", " ")
    # A short year needs slashes, a name or full-width parts, or version 1.2.10 would be a date.
    formats = (
        (r"^\d{4}[-/.]\d", "%Y %m %d"),
        (r"^\d\d?[-/.]\d\d?[-/.]\d{4}$", f"{order} %Y"),
        (r"^(\d\d?/\d\d?/|\d\d\.\d\d\.)\d\d$", f"{order} %y"),
        (r"^\d\d?\W+\pL+\W+\d{4}$", "%d %B %Y"),
        (r"^\d\d?\W+\pL+\W+\d\d$", "%d %B %y"),
        (r"^\pL+\W+\d\d?\W+\d{4}$", "%B %d %Y"),
    )
    return pl.coalesce(
        pl.when(written.str.contains(shape)).then(words).str.to_date(form, strict=False)
        for shape, form in formats
    )


def _moment(day: pl.Expr) -> pl.Expr:
    """Spells the parts of a time as ISO 8601, for polars to apply the zone."""
    hour, half = pl.col("hour").cast(pl.Int64), pl.col("half").str.to_lowercase()
    hour = pl.coalesce(hour % 12 + 12 * (half == "pm").cast(pl.Int64), hour, 0)
    rest = (pl.col(name).fill_null("00") for name in ("minute", "second", "fraction"))
    written = pl.format("{} {}:{}:{}.{}{}", day, hour, *rest, pl.col("zone").fill_null("Z"))
    return written.str.to_datetime("%F %T%.f%#z", time_unit="us", strict=False)
