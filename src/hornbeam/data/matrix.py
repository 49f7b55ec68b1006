"""The numbers that trees are grown on and scored with."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from hornbeam import _core
from hornbeam._types import Array
from hornbeam.data.blocks import Block, SparseBlock, StreamedBlock
from hornbeam.data.columns import DictionaryColumn
from hornbeam.distributed.communicator import Communicator

# A feature's lowest and highest value, and whether any is missing.
Range: TypeAlias = tuple[float, float, bool]


class FeatureMatrix:
    """A matrix of features, held as blocks side by side so that no column need be copied.

    The core takes one that is in memory. Any other is worked on through `batches`.

    Attributes:
        texts: In training, the columns of text as they came, by position. Their scores are not
            among the blocks, as each fold fits its own.
    """

    __slots__ = ("blocks", "texts")

    def __init__(self, blocks: list[Block], texts: Mapping[int, DictionaryColumn] = {}) -> None:
        self.blocks, self.texts = blocks, texts

    @classmethod
    def stack(cls, matrices: Sequence["FeatureMatrix"]) -> "FeatureMatrix":
        """Joins the rows of dense matrices."""
        parts: Any = [each.blocks for each in matrices]
        if len({tuple(block.shape[1:] for block in blocks) for blocks in parts}) > 1:
            # The reader gives one block for a few rows, and one for each column for many.
            parts = [[x for block in blocks for x in np.atleast_2d(block.T)] for blocks in parts]
        return cls([np.concatenate(blocks) for blocks in zip(*parts, strict=True)])

    @property
    def rows(self) -> int:
        return int(self.blocks[0].shape[0])

    @property
    def is_in_memory(self) -> bool:
        return not any(isinstance(block, StreamedBlock) for block in self.blocks)

    def take(self, rows: Array) -> "FeatureMatrix":
        texts = {position: column.take(rows) for position, column in self.texts.items()}
        return FeatureMatrix([block[rows] for block in self.blocks], texts)

    def text_scores(self, operators: Iterable[_core.Operator], threads: int) -> list[Array]:
        """Computes the features of those transforms that read text, a block for each."""
        return [
            _core.score_text(each, [self.texts[each.columns[0]].as_vector()], threads)
            for each in operators
            if each.reads_text
        ]

    def with_features(self, features: Iterable[Array]) -> "FeatureMatrix":
        """Makes a matrix with more features on the right."""
        return FeatureMatrix([*self.blocks, *features])

    def column(self, position: int) -> Array:
        """Gives a feature that is dense and in memory, as the codes of a category always are."""
        for block in self.blocks:
            width = 1 if len(block.shape) == 1 else block.shape[1]
            if position < width:
                assert isinstance(block, np.ndarray)
                return block if block.ndim == 1 else block[:, position]
            position -= width
        raise IndexError(position)

    def map_values(self, convert: Callable[[Array], Array]) -> "FeatureMatrix":
        """Applies an element-wise function to every stored value."""

        def converted(block: Block) -> Block:
            if isinstance(block, SparseBlock):
                return block.with_values(convert(block.values))
            if isinstance(block, StreamedBlock):
                return replace(block, convert=convert)
            return convert(block)

        return FeatureMatrix(list(map(converted, self.blocks)), self.texts)

    def batches(self) -> Iterator["FeatureMatrix"]:
        """Yields one range of rows after another, in memory. There is at least one."""
        first = next((block for block in self.blocks if isinstance(block, StreamedBlock)), None)
        if first is None:
            yield self
            return
        scanned = done = 0
        for count, numbers in first.scan():
            rows = slice(None) if first.kept is None else first.kept[scanned : scanned + count]
            size = count if isinstance(rows, slice) else int(np.count_nonzero(rows))
            batch: list[Block] = []
            for block in self.blocks:
                if isinstance(block, StreamedBlock):
                    batch += [block.convert(numbers[each][rows]) for each in block.positions]
                else:
                    assert isinstance(block, np.ndarray)
                    batch.append(block[done : done + size])
            yield FeatureMatrix(batch)
            scanned, done = scanned + count, done + size

    def map_batches(self, function: Callable[["FeatureMatrix"], Array]) -> Array:
        """Joins the rows that `function` gives for each batch."""
        results = [function(batch) for batch in self.batches()]
        return results[0] if len(results) == 1 else np.concatenate(results)

    def ranges(self, comm: Communicator, threads: int) -> list[Range]:
        """Finds each feature's range over the rows of all the workers."""
        return merge_ranges((_core.find_ranges(batch, threads) for batch in self.batches()), comm)


def merge_ranges(parts: Iterable[list[Range]], comm: Communicator) -> list[Range]:
    """Merges the features' ranges over batches, and then over workers."""
    return _widest(comm.allgather(_widest(parts)))


def _widest(parts: Iterable[list[Range]]) -> list[Range]:
    first, *others = parts
    for ranges in others:
        pairs = zip(first, ranges, strict=True)
        first = [(min(a[0], b[0]), max(a[1], b[1]), a[2] or b[2]) for a, b in pairs]
    return first
