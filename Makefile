PYTHON ?= python3
RUNS ?= 2000
BIN := .venv/bin
SOURCES := $(shell find gen verify templates runtime -type f \
	! -path '*/__pycache__/*' ! -path 'verify/tests/*' | sort)
# The editable install is a tree of links, so it is made again when the list of files changes.
INSTALLED := .venv/installed-$(firstword $(shell echo $(SOURCES) | cksum))
VERIFY := $(BIN)/kummergen verify --afresh
# The builds that prove-all has passed, for as long as no file that they depend on changes.
PASSED = build/prove-all/passed-$(firstword $(shell git ls-files -zco --exclude-standard \
	gen verify templates runtime examples/x25519 ':!verify/tests' ':!*.md' \
	':!*/released_records.txt' | xargs -0 cat | cksum))
TUTORIAL := --formulas examples/x25519/x25519.py --prime '2**255 - 19'

.PHONY: all test test-slow test-all lint check-generated prove prove-all mutants fuzz records figures rtl tools clean

all: $(INSTALLED)
	$(BIN)/kummergen generate
	$(BIN)/kummergen report --format summary

test: $(INSTALLED) tools
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile -m 'not slow and not exhaustive'

test-slow: $(INSTALLED) tools
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile -m 'slow and not exhaustive'

test-all: $(INSTALLED) tools
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile --resume=build/passed-tests.txt

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy --strict build/__editable__.*/kummergen

check-generated: $(INSTALLED)
	$(BIN)/kummergen generate --check

prove: $(INSTALLED) tools
	$(VERIFY) --target avr --profile small
	$(VERIFY) --target cortex-m0 --profile tiny
	$(VERIFY) --target cortex-m0 --profile fast
	$(VERIFY) --target rv32 --profile fast
	$(VERIFY) --scheme curve25519 --target cortex-m4 --profile fast
	$(VERIFY) --scheme p256 --target cortex-m4 --profile small
	$(VERIFY) --scheme group --curve glv-fkt-127 --target rv32 --profile small
	$(VERIFY) $(TUTORIAL) --target cortex-m0 --profile small

prove-all: $(INSTALLED) tools
	$(BIN)/python scripts/prove_all.py build/prove-all $(PASSED).txt

mutants: $(INSTALLED) tools
	$(BIN)/kummergen mutants --sample 20
	$(BIN)/kummergen mutants --in formulas --sample 12
	$(BIN)/kummergen mutants --in strategies --sample 2
	$(BIN)/kummergen mutants --in runtime --sample 12
	$(BIN)/kummergen mutants --in runtime --scheme curve25519 --sample 6
	$(BIN)/kummergen mutants --in runtime --scheme p256 --sample 4
	$(BIN)/kummergen mutants --in formulas --scheme p256 --sample 4

fuzz: $(INSTALLED) tools
	@sh scripts/debian-packages.sh libclang-rt-dev
	$(BIN)/python scripts/fuzz.py $(RUNS)

records: $(INSTALLED) tools
	$(BIN)/python scripts/records.py

figures: $(INSTALLED) tools
	$(BIN)/python benchmarks/c_layers.py
	$(BIN)/python benchmarks/figures.py

rtl: $(INSTALLED) tools
	@sh scripts/debian-packages.sh verilator g++
	$(BIN)/pip install -q --disable-pip-version-check pythondata-cpu-ibex==0.0.post2937
	$(BIN)/python benchmarks/rtl.py

tools:
	@sh scripts/debian-packages.sh $$(sed 's/#.*//' verify/packages.txt)

$(BIN)/pip:
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || sh scripts/debian-packages.sh python3 python3-venv
	$(PYTHON) -m venv .venv

$(INSTALLED): $(BIN)/pip pyproject.toml setup.py
	rm -rf .venv/installed-* build/__editable__.* *.egg-info
	$(BIN)/pip install -q --disable-pip-version-check -e '.[dev]' --config-settings editable_mode=strict
	touch $@

clean:
	rm -rf .venv build dist *.egg-info .hypothesis .mypy_cache .pytest_cache .ruff_cache
