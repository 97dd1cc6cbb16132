PYTHON ?= python3
BIN := .venv/bin

.PHONY: check test lint docs bench

# Proves pycal against R's recorded answers. Needs no R.
check: .venv/installed
	$(BIN)/rparity check --strict

# Installs the pinned R versions and runs every test against them.
test: .venv/installed-test
	@if $(BIN)/rparity r install r4.5 && $(BIN)/rparity r install r4.3; then \
		$(BIN)/pytest -n 2 --r=live; \
	else \
		echo "R could not be installed, so the tests run on recordings."; \
		$(BIN)/pytest -n 2 --r=replay || exit; \
		if [ "$$CI" = true ]; then echo "CI=true requires the live tests."; exit 1; fi; \
	fi

lint: .venv/installed-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# The manual as a searchable site, in build/site. A broken link or docstring fails.
docs: .venv/installed-docs
	$(BIN)/sphinx-build --quiet --fail-on-warning docs build/site

bench: .venv/installed-bench
	$(BIN)/rparity r install
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE -u PYTHONDONTWRITEBYTECODE $(BIN)/python -m benchmarks

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	@touch $@ .venv/installed
