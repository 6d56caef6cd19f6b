# Each target sets up what it needs in .venv. PYTHON is any of 3.11 to 3.13; ARGS goes to pytest or the benchmarks.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-cluster stress sanitized fuzz lint bench bench-sql bench-cluster clean

demo: .venv/kernels
	$(BIN)/spark-core submit examples/wordcount.py LICENSE
	$(BIN)/spark-core submit examples/flights.py examples/flights.csv

test: .venv/kernels .venv/group-test
	$(BIN)/python -m pytest -q $(ARGS)

# The slow cluster tests, and then the RDD and SQL suites with their tasks on the cluster.
NETWORK := $(BIN)/python tests/cluster/network.py
test-cluster: .venv/kernels .venv/group-test
	CLUSTER_THOROUGH=1 $(BIN)/python -m pytest -q tests/cluster
	SUITES_ON_CLUSTER=1 $(NETWORK) $(BIN)/python -m pytest -q tests/sql tests/test_rdd_*.py \
		$(patsubst %,tests/test_%.py,errors jobs lineage_rules sampling sequence_files session) $(ARGS)

stress: .venv/kernels .venv/group-test
	STRESS_MEGABYTES=512 $(BIN)/python -m pytest -q -rP tests/stress $(ARGS)

# These need clang and its runtime. They build a copy with ASan and UBSan, and leave the ordinary kernels alone.
CLANG ?= clang
SANITIZED := build/sanitized/copy
IN_SANITIZED = cd $(SANITIZED) && PYTHONPATH=$$PWD ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
	UBSAN_OPTIONS=halt_on_error=1 LD_PRELOAD=$$(echo $(CURDIR)/.venv/lib/*/site-packages/asan_with_fuzzer.so) \
	$(CURDIR)/$(BIN)/python
$(SANITIZED): .venv/installed .venv/group-test .venv/group-fuzz $(shell git ls-files)
	mkdir -p $@ && git ls-files | xargs cp --parents -u -t $@ && touch $@
	CC=$(CLANG) SPARK_CORE_SANITIZE=1 $(BIN)/python setup.py -q build_ext --build-lib $@ --build-temp build/sanitized/temp

sanitized: $(SANITIZED)
	$(IN_SANITIZED) -m pytest -q --ignore tests/cluster $(ARGS)

fuzz: $(SANITIZED)
	$(IN_SANITIZED) tests/fuzz/search.py $(or $(ARGS),60)

lint: .venv/kernels .venv/group-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(CURDIR)/$(BIN):$$PATH" cython-lint _ext  # it looks for pycodestyle on PATH
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/kernels .venv/group-test .venv/group-bench
	$(BIN)/python -m pytest -q bench/test_kernels.py
	$(BIN)/python -m bench $(ARGS)

bench-sql: .venv/kernels .venv/group-test .venv/group-bench
	$(BIN)/python -m bench.sql.latency
	for suite in tpch tpcds groups joins weblog programs "tpch --cached"; do \
		$(BIN)/python -m bench.sql $$suite $(ARGS) || exit; done
	$(BIN)/python -m bench.sql.chart docs/sql.svg
	$(BIN)/python -m bench.formats
	$(BIN)/python -m bench.spilling
	$(BIN)/python -m bench.udfs

bench-cluster: .venv/kernels .venv/group-test .venv/group-bench
	$(NETWORK) sh -c "$(BIN)/python -m bench.cluster && $(BIN)/python -m bench.cluster tpch"
	$(BIN)/python tests/cluster/simulation.py

clean:
	rm -rf .venv build dist spark_core/_kernels/*.so

.venv/created:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q "pip>=25.1"
	touch $@

.venv/group-%: pyproject.toml .venv/created
	$(BIN)/python -m pip install -q --group $*
	touch $@

# The install builds the kernels, which take a header from pyarrow; after that only changed ones are rebuilt.
.venv/installed: .venv/group-build
	$(BIN)/python -m pip install -q pyarrow
	$(BIN)/python -m pip install -q --no-build-isolation -e ".[all]"
	touch $@ .venv/kernels

.venv/kernels: setup.py $(wildcard _ext/*) | .venv/installed
	test -z "$$(find setup.py _ext -newer $@ || echo missing)" || $(BIN)/python setup.py -q build_ext --inplace
	touch $@
