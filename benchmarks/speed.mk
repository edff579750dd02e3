.PHONY: bench bench-speed bench-stages bench-commands

# The peers pin other versions than bioner's, so they get an environment of their own.
build/peers/.installed: benchmarks/peers/requirements.txt
	$(PYTHON) -m venv build/peers
	build/peers/bin/pip install --quiet --requirement $<
	touch $@

bench: bench-speed bench-stages bench-commands

# To run a part: make bench-speed OPTIONS='--only tagging --rounds 1'
bench-speed: install build/peers/.installed
	$(WITH_JAVA) $(BIN)/python -m benchmarks.speed "$$DATA" $(OPTIONS)

bench-stages: corpora
	$(BIN)/python -m benchmarks.stages "$$DATA"
	$(BIN)/python -m benchmarks.agreement "$$DATA"

bench-commands: corpora
	$(WITH_JAVA) $(BIN)/python -m benchmarks.commands "$$DATA" $(OPTIONS)
