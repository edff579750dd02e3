PYTHON ?= python3
# The public corpora, lexicons and text that the bundled model and the benchmarks are made from.
DATA ?= ../shared/data
INPUT ?= examples/invented-abstracts.xml
STORE ?= $(if $(filter file,$(origin INPUT)),out/example,out/store)
export DATA INPUT STORE

BIN := .venv/bin
WITH_JAVA := JAVA_HOME="$$(scripts/find-java)" && export JAVA_HOME &&

.PHONY: install run test lint environment corpora model accuracy bench bench-scale

install: .venv/.installed

.venv/.installed: requirements.lock pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[dev]'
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

# For spark-submit --archives. Spark brings its own pyspark to the executors.
environment:
	rm -rf build/environment build/lib
	$(PYTHON) -m venv build/environment
	build/environment/bin/pip install --quiet --constraint requirements.lock '.[s3]'
	build/environment/bin/pip uninstall --quiet --yes pyspark
	tar --create --gzip --file build/environment.tar.gz --directory build/environment .
	rm -rf build/environment build/lib

corpora: build/corpora/test-ids.txt

build/corpora/test-ids.txt: | install
	$(BIN)/python -m benchmarks.corpora.convert "$$DATA" build

build/vectors.bin: | corpora
	$(BIN)/bioner embed "$$DATA/text" --exclude-ids build/corpora/test-ids.txt --out $@

build/vectors-fasttext.bin: | build/silver/_SUCCESS
	$(BIN)/bioner embed build/silver --method fasttext --epochs 3 --out $@

build/models/%/settings.json: | build/vectors.bin
	$(BIN)/bioner train conf/recipes/$*.toml --out $(@D)

# $(call silver,TEXTS,MODEL): a silver standard of that model and a dictionary.
silver = $(WITH_JAVA) $(BIN)/bioner run build/corpora/$(1).jsonl --store $(@D) --model build/models/$(2) && \
	$(BIN)/bioner annotate --store $(@D) --lexicon chemical=build/lexicons/mesh-chemicals.tsv \
		disease=build/lexicons/mesh-diseases.tsv gene=build/lexicons/human.gene_info.gz species=build/lexicons/taxa.tsv.gz && \
	$(BIN)/bioner harmonise --store $(@D) --from $(2),dictionary

build/silver/_SUCCESS: | build/models/development/settings.json
	$(call silver,unlabelled,development)

build/silver-all/_SUCCESS: | build/models/teacher/settings.json
	$(call silver,unlabelled-all,teacher)

build/corpora/restyled.jsonl: | build/silver-all/_SUCCESS
	$(BIN)/python -m benchmarks.corpora.restyled build/silver-all $@

build/corpora/%.renamed.jsonl: | corpora
	$(BIN)/python -m benchmarks.corpora.renamed $* $(if $(filter s800,$*),3,8)

build/models/student/settings.json build/models/teacher/settings.json: | build/silver/_SUCCESS
build/models/bundled/settings.json: | $(addprefix build/corpora/,restyled.jsonl bc5cdr.renamed.jsonl biored.renamed.jsonl)
build/models/s800/settings.json: | build/corpora/s800.renamed.jsonl
build/models/mirna/settings.json: | build/models/development/settings.json
build/models/ncbi-fasttext/settings.json: | build/vectors-fasttext.bin

model: build/models/bundled/settings.json
	cp build/models/bundled/* bioner/model/bundled/

accuracy: $(patsubst %,build/models/%/settings.json,development feature-crf jnlpba mirna mirna-feature-crf ncbi-word2vec ncbi-fasttext s800)
	$(BIN)/python -m benchmarks.accuracy
	$(BIN)/python -m benchmarks.abbreviations "$$DATA/abbreviations/MED1250_labeled"
	$(BIN)/python -m benchmarks.harmonisation
	$(BIN)/python -m benchmarks.linking

# The peers pin other versions than bioner's, so they get an environment of their own.
build/peers/.installed: benchmarks/peers/requirements.txt
	$(PYTHON) -m venv build/peers
	build/peers/bin/pip install --quiet --requirement $<
	touch $@

bench: corpora build/peers/.installed
	$(WITH_JAVA) $(BIN)/python -m benchmarks.speed "$$DATA" --peers build/peers/bin/python
	$(BIN)/python -m benchmarks.stages build/bench/texts.json
	$(BIN)/python -m benchmarks.agreement build/bench/texts.json

bench-scale: install
	$(WITH_JAVA) $(BIN)/python -m benchmarks.scale
