from collections.abc import Callable, Sequence
from enum import Enum
from typing import Any

from hornbeam._types import Array, Features, Floats

def active_isa() -> str: ...
def supported_isas() -> list[str]: ...
def use_isa(name: str, /) -> None: ...
def exp(values: Floats, /) -> Floats: ...
def log(values: Floats, /) -> Floats: ...

class Forest:
    def __init__(self, arrays: dict[str, Array], /) -> None: ...
    def arrays(self) -> dict[str, Array]: ...
    def first_rounds(self, rounds: int, /) -> Forest: ...
    feature_count: int
    round_count: int
    output_count: int
    leaf_count: int
    tree_count: int

class Link:
    def __init__(self, name: str = "identity", scale: float = 1.0) -> None: ...
    def width(self, outputs: int, /) -> int: ...
    def apply(self, margins: Floats, /) -> Floats: ...
    name: str
    scale: float

class Engine(Enum):
    AUTOMATIC = 0
    WALK = 1
    ROW = 2
    BLOCK = 3

class Scorer:
    def __init__(self, forest: Forest) -> None: ...
    def predict(
        self, features: Features, link: Link, threads: int, engine: Engine, /
    ) -> Floats: ...
    def find_leaves(self, features: Features, threads: int, /) -> Array: ...

class RowReader:
    def __init__(
        self,
        names: tuple[Any, ...],
        readings: tuple[Any, ...],
        convert: Callable[[int, Any], float],
        arrange: Callable[[Any], list[Any]],
        real_types: tuple[type, ...],
        arrange_sequences: bool,
        /,
    ) -> None: ...
    def predict(self, scorer: Scorer, link: Link, row: Any, /) -> float | tuple[float, ...]: ...
    def read_rows(self, rows: list[Any], /) -> Floats: ...

def find_ranges(features: Features, threads: int, /) -> list[tuple[float, float, bool]]: ...

class Binning:
    def __init__(
        self,
        features: Features,
        category_counts: Sequence[int],
        weights: Floats | None,
        max_bins: int | None,
        threads: int,
        /,
    ) -> None: ...

class BinnedTable:
    def __init__(
        self, features: Features, binning: Binning, for_growing: bool, threads: int, /
    ) -> None: ...

class GrowthSettings:
    def __init__(
        self,
        *,
        fit_least_squares: bool,
        max_depth: int,
        max_leaves: int,
        min_samples_leaf: int,
        min_samples_category: int,
        min_child_weight: float,
        reg_lambda: float,
        reg_alpha: float,
        reg_gamma: float,
        subsample: float,
        colsample: float,
        seed: int,
    ) -> None: ...

class Tree:
    leaf_values: Floats
    def shrink(self, learning_rate: float, limit: float, /) -> None: ...

class Grower:
    def __init__(
        self,
        table: BinnedTable,
        weights: Floats | None,
        settings: GrowthSettings,
        outputs: int,
        threads: int,
    ) -> None: ...
    def grow(self, gradients: Floats, hessians: Floats | None, round: int, /) -> list[Tree]: ...
    def leaf_of_row(self, output: int, /) -> Array: ...
    def add_leaves(self, trees: list[Tree], margins: Floats) -> None: ...

class Router:
    def __init__(self, table: BinnedTable, threads: int, /) -> None: ...
    def add_leaves(self, trees: list[Tree], margins: Floats) -> None: ...

def assemble_forest(
    features: int, initial_margins: Sequence[float], rounds: int, trees: list[Tree], /
) -> Forest: ...
def run_loss_kernel(
    kernel: object,
    target: Floats,
    margins: Floats,
    first: Floats,
    second: Floats | None,
    threads: int,
) -> None: ...
def grouped_sums(
    values: Floats, weights: Floats | None, groups: Array | None, group_count: int, threads: int, /
) -> Floats: ...
def grouped_quantiles(
    values: Floats,
    weights: Floats | None,
    groups: Array | None,
    group_count: int,
    level: float,
    threads: int,
    /,
) -> Floats: ...
