# Remake the bundled model, and the models that docs/accuracy.md scores.
.PHONY: corpora model accuracy

corpora: build/corpora/test-ids.txt

build/corpora/test-ids.txt: | install
	$(BIN)/python -m corpora.convert "$$DATA" build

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
	$(BIN)/python -m corpora.restyled build/silver-all $@

build/corpora/%.renamed.jsonl: | corpora
	$(BIN)/python -m corpora.renamed $* $(if $(filter s800,$*),3,8)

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
