# The checks of `make lint`, with the tools that it installs in .venv: pyproject.toml pins them.
repos:
  - repo: local
    hooks:
      - id: ruff
        name: ruff
        entry: .venv/bin/ruff check --force-exclude
        language: system
        types_or: [python, pyi]
        require_serial: true
      - id: ruff-format
        name: ruff format
        entry: .venv/bin/ruff format --check --force-exclude
        language: system
        types_or: [python, pyi, markdown]
        require_serial: true
      # A change in one module can break the types of another, so this checks the whole package.
      - id: mypy
        name: mypy
        entry: .venv/bin/mypy
        language: system
        files: ^(src/.*\.pyi?|pyproject\.toml)$
        pass_filenames: false
      # The same files as CPP_FILES in the Makefile.
      - id: clang-format
        name: clang-format
        entry: .venv/bin/clang-format --dry-run --Werror
        language: system
        files: ^(csrc|fuzz|tests/native|examples|benchmarks|bindings)/.*\.(java|[ch]|[ch]pp|inc)$
