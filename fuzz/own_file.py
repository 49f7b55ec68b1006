"""Fuzzes the reader and the validator of hornbeam's own file. Takes libFuzzer's arguments."""

import random
import struct
import sys
import zlib

import atheris
import numpy as np

with atheris.instrument_imports(include=["hornbeam"]):
    from checks import check_file
    from hornbeam import _core
    from hornbeam._types import Array
    from hornbeam.formats import container

from text_mutations import mutate_text

_INTEGERS = [*range(-4, 17), 31, 32, 255, 2**16, 2**24, 2**31 - 1, 2**31, 2**32 - 1, 2**63 - 1]
_REALS = [0.0, -0.0, 1.0, -1.0, 5e-324, 1e-35, 1e39, 1.7e308, -1.7e308, np.inf, -np.inf, np.nan]


def repaired(content: bytes) -> bytes:
    """With the magic, size and checksum that let it past the envelope."""
    body = bytearray(content[:-4].ljust(24, b"\0"))
    body[:8], body[16:24] = container.MAGIC, struct.pack("<Q", len(body) + 4)
    return bytes(body) + struct.pack("<I", zlib.crc32(body))


@np.errstate(over="ignore")  # float32 takes the largest reals as infinite
def mutate_array(array: Array, chance: random.Random) -> Array:
    if array.size and chance.random() < 0.6:
        odd = np.array(_REALS if array.dtype.kind == "f" else _INTEGERS).astype(array.dtype)
        changed = array.copy()
        changed[chance.randrange(array.size)] = chance.choice(chance.choice([odd, array]))
        return changed
    content = atheris.Mutate(array.tobytes(), array.nbytes + chance.choice([0, 0, 32]) or 8)
    return np.frombuffer(content, array.dtype, len(content) // array.itemsize)


def mutate_labels(arrays: dict[str, Array], prefix: str, chance: random.Random) -> None:
    """Changes one label, and keeps the three arrays of its list in step."""
    text, ends, types = (arrays[f"{prefix}_{part}"] for part in ("text", "ends", "types"))
    labels = np.split(text, ends[:-1].astype(np.int64))
    index, types = chance.randrange(len(labels)), types.copy()
    labels[index] = np.frombuffer(mutate_text(labels[index].tobytes(), chance), np.uint8)
    types[index : index + 1] = chance.randrange(4)
    arrays[f"{prefix}_text"], arrays[f"{prefix}_types"] = np.concatenate(labels), types
    arrays[f"{prefix}_ends"] = np.cumsum([len(label) for label in labels], dtype=np.uint64)


def mutate_arrays(arrays: dict[str, Array], chance: random.Random) -> None:
    name = chance.choice([*arrays, *["description"] * 3])
    if name == "description":
        arrays[name] = np.frombuffer(mutate_text(arrays[name].tobytes(), chance), np.uint8)
    elif name.endswith("_text"):
        mutate_labels(arrays, name.removesuffix("_text"), chance)
    else:
        arrays[name] = mutate_array(arrays[name], chance)


def mutate(content: bytes, max_size: int, seed: int) -> bytes:
    """Mostly changes one array, since a change in length would otherwise spoil all that follow."""
    chance = random.Random(seed)
    if chance.random() < 0.9:
        try:
            arrays, optional = _core.unpack(repaired(content))
            mutate_arrays(arrays, chance)
            return container.pack(arrays, optional)[:max_size]
        except (ValueError, KeyError):
            pass  # too damaged to have such arrays
    return atheris.Mutate(content, max_size)


def check(content: bytes) -> None:
    check_file(repaired(content))


if __name__ == "__main__":
    atheris.Setup(sys.argv, atheris.instrument_func(check), custom_mutator=mutate)
    atheris.Fuzz()
