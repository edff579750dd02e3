.PHONY: bench

# The peers pin other versions than bioner's, so they get an environment of their own.
build/peers/.installed: benchmarks/peers/requirements.txt
	$(PYTHON) -m venv build/peers
	build/peers/bin/pip install --quiet --requirement $<
	touch $@

bench: corpora build/peers/.installed
	$(WITH_JAVA) $(BIN)/python -m benchmarks.speed "$$DATA" --peers build/peers/bin/python
	$(BIN)/python -m benchmarks.stages build/bench/texts.json
	$(BIN)/python -m benchmarks.agreement build/bench/texts.json
