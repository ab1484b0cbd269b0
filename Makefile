PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test lint faults bench constraints

demo: $(READY)
	$(BIN)/podsum demo --out podsum-out/demo

test: $(READY)
	$(BIN)/pytest

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

faults: $(READY)
	$(BIN)/python -m bench.faults $(ARGS)

bench: $(READY)
	@$(BIN)/python -m bench.speed $(ARGS)

constraints: $(READY)
	$(BIN)/uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-annotate --no-header --system-certs --quiet --output-file constraints.txt

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"podsum needs Python 3.11 or later; try make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip install --system-certs --python $(BIN)/python -c constraints.txt -e '.[dev]'
	@# uv writes no bytecode, and where Python may not either, every start would compile torch.
	env -u PYTHONDONTWRITEBYTECODE $(BIN)/python -c 'import streams.cli, streams.worker, \
		streams.model_server, faster_whisper, opensmile, moto.s3.models, spacy.lang.en'
	touch $@
