# An index of the terminologies in DATA, and the bundled model's alias table and ranker.
.PHONY: terminologies linker bench-linking

terminologies: build/terminologies/index/manifest.json

build/terminologies/index/manifest.json: bioner/linking/keys.py bioner/linking/word_classes.py | install
	$(BIN)/python -m corpora.terminology_index "$$DATA" build/terminologies

build/terminologies-open/index/manifest.json: bioner/linking/keys.py bioner/linking/word_classes.py | install
	$(BIN)/python -m corpora.terminology_index "$$DATA" build/terminologies-open --open

build/linking/text.txt: | build/terminologies-open/index/manifest.json corpora
	$(BIN)/python -m corpora.linking "$$DATA" build

linker: | build/linking/text.txt
	$(BIN)/bioner train conf/recipes/linker.toml --out bioner/model/bundled

bench-linking: | terminologies build/linking/text.txt
	$(BIN)/python -m benchmarks.linking
	$(BIN)/python -m benchmarks.linking_speed "$$DATA"
