"""Fuzzes the importers of XGBoost, LightGBM and CatBoost files. Takes libFuzzer's arguments."""

import random
import sys

import atheris

with atheris.instrument_imports(include=["hornbeam"]):
    import hornbeam.formats.importers.recognise  # noqa: F401 (hb.load would import it uninstrumented)
    from checks import check_file
    from hornbeam.formats.importers import parsing

from text_mutations import mutate_text


def mutate(content: bytes, max_size: int, seed: int) -> bytes:
    chance = random.Random(seed)
    if chance.random() < (0.2 if b"\0" in content else 0.8):  # binary files have little text
        return mutate_text(content, chance)[:max_size]
    # Keeping the size keeps a binary file's counts and references true.
    return atheris.Mutate(content, chance.choice([len(content) or 1, max_size]))


if __name__ == "__main__":
    # A sound file with millions of unnamed columns would take a whole run to check.
    parsing._MAX_COUNTS["columns"] = 1000
    atheris.Setup(sys.argv, atheris.instrument_func(check_file), custom_mutator=mutate)
    atheris.Fuzz()
