"""An extension of Griffe, which reads the docstrings for the site's API reference."""

import re
from typing import Any

import griffe


class Examples(griffe.Extension):
    """Griffe shows `>>>` as code under "Examples:", but as a quotation under "Example:"."""

    def on_instance(self, *, obj: griffe.Object, **_: Any) -> None:
        if obj.docstring:
            obj.docstring.value = re.sub(r"(?m)^Example:$", "Examples:", obj.docstring.value)
