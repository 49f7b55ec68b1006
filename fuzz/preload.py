"""Prints the libraries that must be loaded before Python, for Atheris to run with a sanitizer."""

from pathlib import Path

import atheris

if __name__ == "__main__":
    # A preloaded libFuzzer looks for a mutator as it loads, and silently ignores a later one.
    (mutator,) = Path(atheris.__file__).parent.glob("custom_mutator.*.so")
    print(Path(atheris.path(), "asan_with_fuzzer.so"), mutator)
