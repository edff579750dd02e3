PYTHON ?= python3
# The public corpora, lexicons and text that the bundled model and the benchmarks are made from.
DATA ?= ../shared/data
INPUT ?= examples/invented-abstracts.xml
STORE ?= $(if $(filter file,$(origin INPUT)),out/example,out/store)
export DATA INPUT STORE

BIN := .venv/bin
WITH_JAVA := JAVA_HOME="$$(scripts/find-java)" && export JAVA_HOME &&

.PHONY: install run test lint environment bench-scale

install: .venv/.installed

.venv/.installed: requirements.lock pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[dev]'
# The tests read exports with bconv. It pins an lxml older than ours, and works with ours.
	$(BIN)/pip install --quiet --constraint requirements.lock --no-deps bconv
	touch $@

run: install
	@$(WITH_JAVA) $(BIN)/bioner run "$$INPUT" --store "$$STORE"
	@$(BIN)/bioner show --store "$$STORE"

test: install
	$(WITH_JAVA) $(BIN)/pytest -q

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# For spark-submit --archives. Spark brings its own pyspark to the executors.
environment:
	rm -rf build/environment build/lib
	$(PYTHON) -m venv build/environment
	build/environment/bin/pip install --quiet --constraint requirements.lock '.[s3]'
	build/environment/bin/pip uninstall --quiet --yes pyspark
	tar --create --gzip --file build/environment.tar.gz --directory build/environment .
	rm -rf build/environment build/lib

bench-scale: install
	$(WITH_JAVA) $(BIN)/python -m benchmarks.scale

include corpora/*.mk benchmarks/*.mk
