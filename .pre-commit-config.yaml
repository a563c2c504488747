# The tools of `make lint`, from its environment, so that their versions are pinned in one place.
repos:
  - repo: local
    hooks:
      - {id: ruff, name: ruff, entry: .venv/bin/ruff check --fix, language: system, types: [python]}
      - {id: format, name: format, entry: .venv/bin/ruff format, language: system, types: [python]}
      - id: mypy
        name: mypy
        entry: .venv/bin/mypy
        language: system
        files: ^fairx_allocation/.*\.py$
        pass_filenames: false
      - id: layers
        name: layers
        entry: .venv/bin/lint-imports
        language: system
        files: ^fairx_allocation/.*\.py$
        pass_filenames: false
