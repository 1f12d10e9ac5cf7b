PYTHON ?= python3
# The last release, 0.2.0. Its API and its clients must go on working.
RELEASED := build/released/0a6209a
# The first release, 0.1.0. The files that it exported must go on opening.
FIRST := build/released/c1c8a52
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check --constraint requirements/dev.txt
GENERATORS := .venv/.dev .venv/.interop build/.protoc build/.go-tools stubs/typescript/node_modules
MVN := mvn --batch-mode --quiet
export PATH := $(CURDIR)/$(BIN):$(CURDIR)/build/bin:$(PATH)

.PHONY: help demo serve test lint stubs check-stubs dist check-packages test-interop test-deploy soak bench lock

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-15s %s\n", $$1, $$2 }' Makefile

demo: .venv/.runtime ## Read, inspect and export the samples through a real server
	@$(BIN)/python examples/demo.py

serve: .venv/.runtime ## Serve the samples on 127.0.0.1:50051
	@mkdir -p examples/exports
	$(BIN)/artifactd serve --artifact-root examples/store --read-root examples/definitions --export-root examples/exports

test: .venv/.dev ## Run the tests. Needs only Python
	$(BIN)/pytest -q

lint: .venv/.dev .venv/.interop $(RELEASED) ## Check style, types, import order and the API
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/buf lint
	$(BIN)/buf format --diff --exit-code
	$(BIN)/buf breaking --against $(RELEASED)

stubs: $(GENERATORS) ## Regenerate stubs/. Needs Go and Node.js
	scripts/generate-stubs stubs

check-stubs: $(GENERATORS) ## Fail if stubs/ has drifted from proto/
	rm -rf build/stubs
	scripts/generate-stubs build/stubs
	for made in python/artifactd/v1 go/artifactd/v1 go/serviceconfig/service_config.json typescript/src; do \
	  diff -r -x __pycache__ stubs/$$made build/stubs/$$made || exit 1; done

dist: .venv/.interop ## Build the packages into dist/. Needs Node.js, JDK 17 and Maven
	rm -rf dist stubs/java/target stubs/typescript/dist
	$(BIN)/uv build --quiet --wheel --out-dir dist .
	$(BIN)/uv build --quiet --wheel --out-dir dist stubs/python
	$(MVN) --file stubs/java package
	cp stubs/java/target/*.jar dist
	cp stubs/java/pom.xml dist/$$(basename dist/*.jar .jar).pom
	cd stubs/typescript && npm pack --silent --pack-destination ../../dist

check-packages: .venv/.dev dist ## Install each package outside the checkout, and call a server with it
	$(BIN)/pytest -q tests/packages

test-interop: .venv/.dev .venv/.interop $(RELEASED) $(FIRST) build/.go-tools tools/node_modules tools/sites/node_modules examples/clients/typescript/node_modules bench/peer/node_modules ## Test with real clients, proxies and site generators. .ci/run installs them
	$(MVN) --file stubs/java install
	RELEASED=$(CURDIR)/$(RELEASED) FIRST=$(CURDIR)/$(FIRST) $(BIN)/pytest -q tests/interop

# The tests get namespaces of their own, so they can reach no network, and no mount or process outlives them.
test-deploy: .venv/.dev build/.deploy-tools ## Run what is in deploy/. Needs Debian, root, micromamba and Go
	unshare --net --mount-proc --pid --kill-child $(BIN)/pytest -q tests/deploy

soak: .venv/.dev .venv/.soak ## Run the long fault, fuzz and load tests
	SOAK=1 $(BIN)/pytest -q -s --timeout 1800 tests/safety tests/soak tests/test_watch.py

bench: .venv/.dev .venv/.bench bench/peer/node_modules ## Measure against two references. Needs Node.js, h2load and ripgrep
	PYTHONPATH=tests $(BIN)/python -m bench $(ONLY)

lock: .venv/.interop ## Pin requirements/ again after a change to pyproject.toml
	scripts/lock

.venv/.runtime: pyproject.toml requirements/dev.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "artifactd needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(PIP) --editable .
	@touch $@

.venv/.%: requirements/%.txt .venv/.runtime
	$(PIP) --requirement $<
	@touch $@

$(RELEASED) $(FIRST):
	mkdir -p $@.part
	git archive $(@F) | tar -x -C $@.part
	mv $@.part $@

# This grpcio-tools has no wheel for Python 3.13, so uv finds or fetches an older Python.
build/.protoc: requirements/protoc.txt | .venv/.interop
	$(BIN)/uv venv --quiet --clear --python '>=3.11,<3.13' build/protoc
	$(BIN)/uv pip install --quiet --python build/protoc --requirements $<
	@touch $@

build/.go-tools: tools/go.mod tools/go.sum
	GOBIN="$(CURDIR)/build/bin" go -C tools install tool
	@touch $@

build/.deploy-tools: scripts/install-deploy-tools requirements/dev.txt
	scripts/install-deploy-tools
	@touch $@

# Installing the example builds the stubs that it links to.
examples/clients/typescript/node_modules: $(wildcard stubs/typescript/src/*/*/*.ts)

%/node_modules: %/package-lock.json
	cd $* && npm ci --silent
	@touch $@
