PYTHON ?= python3
WHEEL_PYTHON ?= $(PYTHON)
VENV ?= .venv
DATA ?= data/sample.tsv
CORPORA ?= $(or $(SPAMLOGIT_CORPORA),corpora)
BIN := $(VENV)/bin
KERNEL := spamlogit/kernel/compiled.c
KERNEL_FILES := $(wildcard spamlogit/kernel/*.[ch])
HEADERS = -isystem $(shell $(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))')
# One more than the cores, since many tests wait for a server.
TEST_JOBS ?= $(shell $(PYTHON) -c 'import os; print(min(os.cpu_count(), 8) + 1)')

.PHONY: sieve test-neighbours test-wheels demo review test test-slow test-kernel mutants lint test-install test-oldest data starter folding peers quality bench clients postfix

demo: $(VENV)/.has-product
	@mkdir -p build
	$(BIN)/spamlogit train "$(DATA)" -m build/demo.joblib
	$(BIN)/spamlogit evaluate "$(DATA)" --cv 5 --errors 3 --plot build/confusion.png
	$(BIN)/spamlogit evaluate "$(DATA)" --cv 5 --against baseline --format html > build/report.html
	$(BIN)/spamlogit roc "$(DATA)" --cv 5 --plot build/roc.png
	$(BIN)/spamlogit predict -m build/demo.joblib --format table --explain \
		"WINNER! Claim your prize now" "See you at lunch"
	@echo "Open build/report.html in a browser."

review: $(VENV)/.has-product
	rm -rf build/review && mkdir -p build/review
	$(BIN)/python -m tools.fill_journal build/review
	cd build/review && $(abspath $(BIN))/spamlogit serve --allow-learn --per-user \
		--journal site.db --rules rules.toml

test test-slow: $(VENV)/.has-test
	$(BIN)/python -m compileall -q spamlogit  # or each new interpreter may compile it again
	$(BIN)/pytest -n $(TEST_JOBS) -m "$(if $(filter test,$@),not) slow and not neighbour"

# Debian 13's Dovecot and WordPress, unpacked and run under chroot. It needs root.
test-neighbours: $(VENV)/.has-test postfix
	test -d build/debian13 || tools/unpack_debian.sh build/debian13 dash coreutils findutils sed \
		util-linux spamc dovecot-imapd dovecot-lmtpd dovecot-sieve wordpress php-cli php-mysql \
		php-curl mariadb-server
	CI=true $(BIN)/pytest -m neighbour

test-wheels: $(VENV)/.has-product
	tools/check_wheels.sh $(BIN)/python

# The released models on NumPy alone, and the kernel under the sanitizers, in a copy of the package.
# FUZZ_ROUNDS=200000 fuzzes the mail reader's C for longer.
test-kernel: $(VENV)/.has-test
	SPAMLOGIT_KERNEL=numpy $(BIN)/pytest -q -n 2 tests/compatibility
	rm -rf build/sanitized && mkdir -p build/sanitized
	cp -r spamlogit tests data pyproject.toml build/sanitized
	$(CC) -shared -fPIC -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all $(HEADERS) \
		$(KERNEL) -o build/sanitized/spamlogit/kernel/_compiled.abi3.so
	cd build/sanitized && LD_PRELOAD=$$($(CC) -print-file-name=libasan.so) \
		ASAN_OPTIONS=detect_leaks=0 PYTHONMALLOC=malloc SPAMLOGIT_KERNEL=c \
		$(abspath $(BIN))/python -m pytest -q --capture=sys tests/test_kernel*.py

mutants: $(VENV)/.has-test $(VENV)/.has-mutants
	$(BIN)/python -m tools.mutants $(if $(SEED),--seed $(SEED))

lint: $(VENV)/.has-lint
	$(CC) -c -O3 -std=c11 -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror $(HEADERS) \
		$(KERNEL) -o /dev/null
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The wheel and the git URL, with and without a compiler, in a clean environment.
test-install:
	bash tools/test_install.sh $(PYTHON) $(WHEEL_PYTHON)

# The tests on the lower bounds in pyproject.toml, which have wheels for Python 3.11 and 3.12.
test-oldest:
	$(PYTHON) -m venv --clear build/oldest
	build/oldest/bin/pip install --quiet -e ".[test]" \
		$$(sed -n 's/^    "\([a-z0-9-]*\)>=\([0-9.]*\)",$$/\1==\2/p' pyproject.toml)
	build/oldest/bin/pytest -n auto

data:
	$(PYTHON) tools/fetch_corpora.py "$(CORPORA)"

starter: $(VENV)/.has-test data
	$(BIN)/python -m tools.build_starter "$(CORPORA)"

sieve: $(VENV)/.has-product
	$(BIN)/python -m tools.build_sieve

folding: $(VENV)/.has-folding
	$(BIN)/python tools/build_folding.py
	$(BIN)/python tools/build_suffixes.py

peers: $(VENV)/.has-peers
	@for peer in fasttext bogofilter spamc wrk; do command -v $$peer >/dev/null \
		|| { apt-get update -qq && apt-get install -y -qq --no-install-recommends $$peer; } \
		|| echo "To measure with it too: sudo apt-get install $$peer"; done

quality: peers
	$(BIN)/python -m benchmarks.quality "$(CORPORA)" $(PARTS)

bench: peers
	$(BIN)/python -m compileall -q spamlogit  # as an install does
	$(BIN)/python -m benchmarks.speed "$(CORPORA)" $(PARTS)

# Real clients for the tests. aiospamc's own command line wants an older typer, and is not used.
clients: $(VENV)/.has-test
	$(BIN)/pip install --quiet --no-deps aiospamc==1.2.0 certifi loguru
	npm install --silent --no-save --ignore-scripts --prefix build/npm @cedx/akismet@16.2.1

# Debian cannot install Postfix beside Exim, so the tests run it from its unpacked package.
postfix:
	test -d build/postfix || { mkdir -p build && cd build && apt-get download postfix \
		&& dpkg -x postfix_*.deb postfix && rm postfix_*.deb; }

$(VENV)/.has-product: pyproject.toml $(KERNEL_FILES)
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -e .
	@touch $@

$(VENV)/.has-%: pyproject.toml $(KERNEL_FILES)
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet -e ".[$*]"
	@touch $@
