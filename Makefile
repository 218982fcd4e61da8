# Needs only Python 3.11 or later. Each target sets up what it needs.

PYTHON ?= python3
UV := $(or $(shell command -v uv),.tools/bin/uv)
RUN := $(UV) run --no-sync

.PHONY: demo test check setup

# Compiling every package would take longer than compiling, once, what the demo imports.
demo: export PYTHONDONTWRITEBYTECODE :=
demo: | $(UV)
	$(UV) sync --locked --no-dev --inexact --no-compile-bytecode
	$(RUN) keepset demo $(ARGS)

test: setup
	$(RUN) pytest --numprocesses auto --maxprocesses 4 --dist worksteal $(ARGS)

check: export KEEPSET_HOME := $(CURDIR)/.keepset
check: setup
	$(RUN) ruff check
	$(RUN) ruff format --check
	$(RUN) mypy
	$(RUN) lint-imports
	$(RUN) python manage.py makemigrations --check --dry-run

setup: | $(UV)
	$(UV) sync --locked --extra vision $(SYNC)

# Debian's Python comes without venv, and others come without pip, so either will do.
.tools/bin/uv:
	$(PYTHON) -m pip install --quiet --upgrade --target .tools uv \
		|| { $(PYTHON) -m venv .tools && .tools/bin/python -m pip install --quiet uv; }
