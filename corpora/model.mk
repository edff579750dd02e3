# Remake the bundled model, and the models that docs/accuracy.md scores.
.PHONY: corpora model accuracy blind-spots

corpora: build/corpora/test-ids.txt

build/corpora/test-ids.txt: | install
	$(BIN)/python -m corpora.convert "$$DATA" build

build/lexicons/names-gene.tsv: | corpora
	$(BIN)/python -m corpora.terminologies "$$DATA/terminologies" $(@D)

build/vectors.bin: | corpora
	$(BIN)/python -m corpora.vector_text "$$DATA" build/corpora/vector-text.txt
	$(BIN)/bioner embed build/corpora/vector-text.txt --epochs 5 --min-count 4 --out $@

build/vectors-fasttext.bin: | build/silver/_SUCCESS
	$(BIN)/bioner embed build/silver --method fasttext --epochs 3 --out $@

build/models/%/settings.json: | build/vectors.bin
	$(BIN)/bioner train conf/recipes/$*.toml --out $(@D)

# The bundled model grows out of the one that bioner 0.2.0 shipped. That commit's recipes make it from nothing.
build/models/0.2.0/settings.json:
	mkdir -p $(@D) && git archive 85ff876:bioner/model/bundled | tar -x -C $(@D)

# $(call label,MODEL): the field's texts, labelled by that model, PubTator and the terminologies; then made-up ones.
label = $(BIN)/python -m corpora.silver "$$DATA" build/models/$(1) $(@D) && $(BIN)/python -m corpora.made_up silver $(@D)

build/corpora/silver-first/restyled.jsonl: | build/models/adapted/settings.json build/lexicons/names-gene.tsv
	$(call label,adapted)

build/corpora/silver-second/restyled.jsonl: | build/models/teacher/settings.json
	$(call label,teacher)

build/corpora/s800.renamed.jsonl: | build/lexicons/names-gene.tsv
	$(BIN)/python -m corpora.made_up gold $(@D)

# A silver standard of the development model and a dictionary, for the student.
build/silver/_SUCCESS: | build/models/development/settings.json
	$(WITH_JAVA) $(BIN)/bioner run build/corpora/unlabelled.jsonl --store $(@D) --model build/models/development && \
	$(BIN)/bioner annotate --store $(@D) --lexicon chemical=build/lexicons/mesh-chemicals.tsv \
		disease=build/lexicons/mesh-diseases.tsv gene=build/lexicons/human.gene_info.gz species=build/lexicons/taxa.tsv.gz && \
	$(BIN)/bioner harmonise --store $(@D) --from development,dictionary

build/models/adapted/settings.json: | build/models/0.2.0/settings.json
build/models/teacher/settings.json: | build/corpora/silver-first/restyled.jsonl build/corpora/s800.renamed.jsonl
build/models/second-round/settings.json: | build/corpora/silver-second/restyled.jsonl
build/models/bundled/settings.json: | build/models/second-round/settings.json
build/models/student/settings.json: | build/silver/_SUCCESS
build/models/s800/settings.json: | build/corpora/s800.renamed.jsonl
build/models/mirna/settings.json: | build/models/development/settings.json
build/models/ncbi-fasttext/settings.json: | build/vectors-fasttext.bin

model: build/models/bundled/settings.json
	cp build/models/bundled/* bioner/model/bundled/
	$(MAKE) linker

accuracy: $(patsubst %,build/models/%/settings.json,development feature-crf jnlpba mirna mirna-feature-crf ncbi-word2vec ncbi-fasttext s800 voter-crf voter-memory)
	$(BIN)/python -m benchmarks.accuracy
	$(BIN)/python -m benchmarks.methods
	$(BIN)/python -m benchmarks.abbreviations "$$DATA/abbreviations/MED1250_labeled"
	$(BIN)/python -m benchmarks.harmonisation
	$(BIN)/python -m benchmarks.linking

blind-spots: | build/lexicons/names-gene.tsv
	$(BIN)/python -m benchmarks.blind_spots "$$DATA"
