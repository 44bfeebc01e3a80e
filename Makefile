PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)
export MLFLOW_DISABLE_TELEMETRY ?= true

.PHONY: demo test test-slow lint install

demo: .venv/installed
	.venv/bin/python -m cutline.store
	.venv/bin/mlflow run . --env-manager local
	@echo 'To use mlflow and cutline in this shell: source .venv/bin/activate'

test: .venv/installed-dev
	.venv/bin/pytest -n 2 --dist loadfile -m 'not slow'

# Kills, servers, browsers, installs, public tables and long simulations.
test-slow: .venv/installed-dev
	.venv/bin/pytest -n 2 --dist loadfile -m slow

lint: .venv/installed-dev
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

install: .venv/installed

.venv/bin/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | .venv/bin/pip
	.venv/bin/pip install --quiet --editable .
	@touch $@

.venv/installed-dev: pyproject.toml | .venv/bin/pip
	.venv/bin/pip install --quiet --editable '.[dev]'
	@touch $@ .venv/installed
