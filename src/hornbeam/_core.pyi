from collections.abc import Callable, Iterable, Sequence
from enum import Enum
from typing import Any, TypeAlias

from hornbeam._types import Array, ColumnName, Floats, Label
from hornbeam.data.matrix import FeatureMatrix
from hornbeam.distributed.communicator import Communicator
from hornbeam.distributed.reductions import GroupedRows

_Features: TypeAlias = FeatureMatrix | Array

def active_isa() -> str: ...
def supported_isas() -> list[str]: ...
def use_isa(name: str, /) -> None: ...
def exp(values: Floats, /) -> Floats: ...
def log(values: Floats, /) -> Floats: ...
def unpack(content: bytes, /) -> tuple[dict[str, Array], set[str]]: ...

class Forest:
    def __init__(self, arrays: dict[str, Array], /) -> None: ...
    def arrays(self) -> dict[str, Array]: ...
    def packed_arrays(self) -> tuple[dict[str, Array], set[str]]: ...
    def first_rounds(self, rounds: int, /) -> Forest: ...
    feature_count: int
    missing_value: float
    round_count: int
    output_count: int
    leaf_count: int
    tree_count: int

class Link:
    def __init__(self, name: str = "identity", scale: float = 1.0) -> None: ...
    def calibrated(self, slope: float, shifts: list[float], /) -> Link: ...
    def width(self, outputs: int, /) -> int: ...
    def apply(self, margins: Floats, /) -> Floats: ...
    name: str
    scale: float
    range: tuple[float, float]
    is_calibrated: bool
    slope: float
    shifts: list[float]

class Engine(Enum):
    AUTOMATIC = 0
    WALK = 1
    ROW = 2
    BLOCK = 3

class Operator:
    """One transform as the core holds and computes it."""

    kind: str
    columns: tuple[int, ...]
    width: int
    reads_text: bool
    def arrays(self) -> dict[str, Array]: ...

def transform_kinds() -> list[str]: ...
def read_transforms(arrays: dict[str, Array], /) -> list[Operator]: ...
def derive_features(transforms: Sequence[Operator], columns: _Features, /) -> Floats: ...
def read_columns(features: _Features, positions: list[int] | None = None) -> Floats: ...
def score_text(transform: Operator, one_vector: Any, threads: int, /) -> Floats: ...
def list_texts(one_vector: Any, /) -> list[str | None]: ...

TEXT_FOLDS: int

class TextMatrix:
    """The TF-IDF of distinct texts, on which the scores of a text transform are fitted."""

    def __init__(self, texts: Any, counts: Array, most_tokens: int, threads: int, /) -> None: ...
    def hashes(self) -> Array: ...
    def rarities(self) -> Array: ...
    def solve(
        self, gradients: Floats, hessians: Floats, penalty: float, steps: int, /
    ) -> tuple[Array, Array]: ...

class Schema:
    """A model's columns. With `size` they are named by position, and the arrays list only some."""

    def __init__(
        self, arrays: dict[str, Array], size: int | None, others_are_zero: bool, /
    ) -> None: ...
    def columns(self) -> list[tuple[Any, int, tuple[Label, ...], float, float, bool]]: ...
    def ordered(self) -> dict[int, int]: ...
    def codings(self) -> dict[int, int]: ...
    def zones(self) -> dict[int, int]: ...
    def dropped_labels(self) -> dict[int, int]: ...
    flags: int

class Calibration:
    def __init__(self, scores: Floats, least_spread: float, /) -> None: ...
    def scores(self) -> Floats: ...
    def intervals(self, predictions: Floats, link: Link, coverage: float, /) -> Floats: ...
    least_spread: float

class StoredModel:
    """What the core's reader finds in a model's arrays, which it checks."""

    def __init__(
        self, arrays: dict[str, Array], optional: set[str], schema: Schema | None = None
    ) -> None: ...
    schema: Schema
    calibration: Calibration | None
    metadata: tuple[tuple[str, ...], tuple[str, ...]]
    needs_offset: bool
    offset_columns: tuple[Any, ...]
    transforms: list[Operator]
    forest: Forest
    link: Link
    classes: tuple[Label, ...]
    decision_threshold: float

class Scorer:
    def __init__(self, forest: Forest, transforms: Sequence[Operator] = ()) -> None: ...
    def predict(
        self,
        features: _Features,
        link: Link,
        threads: int,
        engine: Engine,
        offsets: Floats | None = None,
    ) -> Floats: ...
    def explain(
        self, features: _Features, threads: int, with_pairs: bool, /
    ) -> tuple[Floats, Floats, Floats]: ...
    def find_leaves(self, features: _Features, threads: int, /) -> Array: ...

class Vector:
    """A view of a column. Wherever one is taken, so is a NumPy vector of numbers."""

    def numbers(self) -> Floats | None: ...

class Vectors:
    """Views of several columns."""

_Column: TypeAlias = Vector | Array
_Columns: TypeAlias = Vectors | list[_Column]
_Simplify: TypeAlias = Callable[[Any], Any]

def object_vector(values: Sequence[Any] | Array, simplify: _Simplify, /) -> Vector: ...
def entry_vectors(mappings: Sequence[Any], keys: list[Any], simplify: _Simplify, /) -> Vectors: ...
def item_vectors(sequences: Sequence[Any], keys: list[Any], simplify: _Simplify, /) -> Vectors: ...
def attribute_vectors(
    objects: Sequence[Any], keys: list[Any], simplify: _Simplify, /
) -> Vectors: ...
def time_vector(ticks: Array, are_durations: bool, per_second: int, zone: int, /) -> Vector: ...
def dictionary_vector(codes: _Column, values: _Column, /) -> Vector: ...
def masked_vector(values: _Column, is_missing: Array, /) -> Vector: ...
def zone_named(name: str, /) -> int: ...
def is_stored_index(name: str, /) -> bool: ...

class ArrowChunks:
    """Arrow arrays of one type. A vector is None if the core cannot read its column."""

    def __init__(self, schema_capsule: Any, array_capsule: Any, /) -> None: ...
    def names(self) -> tuple[str, ...] | None: ...
    def vector(self, position: int, /) -> Vector | None: ...
    def vectors(self, positions: Sequence[int], /) -> Vectors | None: ...
    rows: int

def read_arrow(stream_capsule: Any, /) -> ArrowChunks: ...
def arrow_vector(stream_capsule: Any, /) -> Vector | None: ...

class ArrowStream:
    def __init__(self, capsule: Any, /) -> None: ...
    def take(self, rows: int, may_wait: bool, /) -> ArrowChunks: ...

class Reader:
    """Reads names and values through a schema; see csrc/bindings/reader.cpp."""

    def __init__(
        self, schema: Schema, simplify: _Simplify, warn: Callable[[str], None], /
    ) -> None: ...
    def find(self, name: ColumnName, /) -> int | None: ...
    def locate(self, names: Iterable[ColumnName], may_go_by_position: bool, /) -> list[int]: ...
    def read(
        self, first: int, columns: _Columns, rows: int, by_position: bool, threads: int, /
    ) -> list[Any]: ...
    def predict_row(
        self,
        scorer: Scorer,
        link: Link,
        row: Any,
        offsets: Sequence[float] | None,
        by_position: bool,
        /,
    ) -> float | tuple[float, ...] | None: ...
    def check(
        self, column: int, one_vector: _Columns, by_position: bool, /
    ) -> list[tuple[int, int, int]]: ...
    def match(self, column: int, values: _Column, /) -> Floats: ...

def find_ranges(features: _Features, threads: int, /) -> list[tuple[float, float, bool]]: ...

class Sample:
    rows: Array
    weights: Floats
    def __init__(
        self, comm: Communicator, local_rows: int, weights: Floats | None, max_bins: int | None, /
    ) -> None: ...
    def pooled(self, count: int, weights: Floats, /) -> Sample: ...

class Binning:
    columns: list[int]
    def __init__(
        self,
        features: _Features,
        category_counts: Sequence[int],
        ranges: Sequence[tuple[float, float, bool]] | None,
        sample: Sample,
        least_rows: int,
        threads: int,
        /,
    ) -> None: ...

class BinnedTable:
    def __init__(
        self,
        batches: Iterable[_Features],
        rows: int,
        binning: Binning,
        for_growing: bool,
        threads: int,
        /,
    ) -> None: ...

class GrowthSettings:
    """Its other fields have the names of the parameters that they come from."""

    fit_least_squares: bool
    balances_outputs: bool
    draws_by_path: bool
    seed: int
    histogram_bytes: int
    monotone: list[int]
    interactions: list[list[int]]

class Tree:
    width: int
    leaf_values: Floats
    def shrink(self, smoothing: float, limit: float, learning_rate: float, /) -> None: ...
    def rounded(self, factor: float, /) -> Tree: ...
    def on_grid(self, factor: float, finest_step: float, /) -> Tree: ...

class Grower:
    def __init__(
        self,
        table: BinnedTable,
        comm: Communicator,
        weights: Floats | None,
        settings: GrowthSettings,
        outputs: int,
        threads: int,
        trees_at_once: int,
    ) -> None: ...
    def leaf_of_row(self, output: int, /) -> Array: ...
    def add_leaves(self, trees: list[Tree], margins: Floats) -> None: ...

class Router:
    def __init__(self, table: BinnedTable, threads: int, /) -> None: ...
    def add_leaves(self, trees: list[Tree], margins: Floats) -> None: ...

def grow(
    growers: list[Grower],
    derivatives: list[tuple[Floats, Floats | None]],
    round: int,
    /,
) -> list[list[Tree]]: ...
def constant_forest(
    features: int, initial_margins: Sequence[float], leaf_width: int = 1
) -> Forest: ...
def profile_loops(work: Callable[[], object], /) -> tuple[int, float, float]: ...
def extend_forest(forest: Forest, rounds: list[list[Tree]], /) -> Forest: ...
def run_loss_kernel(
    kernel: object,
    parameters: Sequence[float],
    target: Floats,
    margins: Floats,
    first: Floats,
    second: Floats | None,
    bounds: Array | None,
    threads: int,
) -> None: ...
def grouped_sums(values: Floats, rows: GroupedRows, /) -> Floats: ...
def grouped_quantiles(values: Floats, rows: GroupedRows, level: float, /) -> Floats: ...
def pack(values: Array, /) -> bytes: ...
def merge_packed(content: bytes, values: Array, maxima: int, /) -> None: ...
