"""Names the features that a model's trees test."""

from hornbeam.data.schema import Schema
from hornbeam.inspection.formatting import column_title
from hornbeam.transforms.registry import transforms_of


def feature_names(schema: Schema) -> list[str]:
    """Names the columns, and then each derived feature so that no name stands twice."""
    names = [column_title(column.name) for column in schema.columns]
    taken = set(names)
    for transform in transforms_of(schema):
        for name in transform.feature_names([names[position] for position in transform.columns]):
            while name in taken:
                name += "'"
            taken.add(name)
            names.append(name)
    return names
