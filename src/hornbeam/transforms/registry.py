"""Finds the class of each kind of transform that the core has."""

from functools import cache
from importlib import import_module

from hornbeam import _core
from hornbeam.data.schema import Schema
from hornbeam.transforms.base import Transform


@cache
def transform_classes() -> dict[str, type[Transform]]:
    """Maps each kind to its class, in the order in which a model has their transforms."""
    for kind in (kinds := _core.transform_kinds()):
        import_module(f"hornbeam.transforms.{kind}")
    found = {each.kind: each for each in Transform.__subclasses__()}
    return {kind: found[kind] for kind in kinds}


def transforms_of(schema: Schema) -> list[Transform]:
    """Wraps each of a schema's operators in the class of its kind."""
    classes = transform_classes()
    return [classes[operator.kind](operator) for operator in schema.transforms]
