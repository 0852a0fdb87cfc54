#!/usr/bin/env bash
# Builds the wheel with the Python $2, installs it for the Python $1, and uses it away from the
# checkout. One wheel serves every version, so CI builds with the newest and runs with the oldest.
set -euo pipefail
project=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"$1" -m venv "$work/env"
"$2" -m venv "$work/builder"
cd "$work"
builder/bin/pip wheel --quiet --no-deps --wheel-dir dist "$project"
env/bin/pip install --quiet dist/*.whl

env/bin/spamlogit inspect starter --format json | grep -q '"kernel": "c"'
scam="WINNER! Claim your cash prize now, call 09098790123"
env/bin/spamlogit predict -m starter "$scam" | grep '^spam'
env/bin/spamlogit train "$project/data/sample.tsv" --quiet >/dev/null
env/bin/spamlogit predict "$scam" | grep '^spam'
env/bin/spamlogit predict "See you at lunch" | grep '^ham'
env/bin/python - <<'END'
# A kernel that drops a reference to None at each call crashes only after thousands of them.
import sys
import spamlogit

model = spamlogit.load("spamlogit.joblib")
model.predict(["warming up"])
before = sys.getrefcount(None)
for _ in range(1_000):
    model.predict(["See you at lunch"])
assert sys.getrefcount(None) > before - 500
END
env/bin/spamlogit imap --help | grep -- --dry-run >/dev/null
env/bin/python -c "import spamlogit.imap.watcher"

SPAMLOGIT_ADMIN_TOKEN=boss env/bin/spamlogit serve --http 127.0.0.1:0 --journal site.db 2>log &
server=$!
trap 'kill $server; rm -rf "$work"' EXIT
timeout 60 sh -c 'until grep -q "is in use" log; do sleep 0.1; done'
address=$(sed -n 's/^http: listening on //p' log)
for screen in "" history lessons rules overview try; do
  curl --silent --fail --header "Authorization: Bearer boss" "$address/$screen" | grep 'spamlogit</title>'
done
ls env/lib/*/site-packages/spamlogit/py.typed >/dev/null

check_install() { # the compiler, what to install, and the kernel that it should then have
  CC=$1 env/bin/pip install --quiet --no-deps --force-reinstall --no-cache-dir "$2"
  env/bin/spamlogit inspect starter --format json | grep -q "\"kernel\": \"$3\""
  env/bin/spamlogit predict "$scam" | grep '^spam'
}
CC=/no/compiler env/bin/pip wheel --quiet --no-deps --wheel-dir pure "$project"
check_install /no/compiler pure/*-py3-none-any.whl numpy
check_install cc "git+file://$project" c
check_install /no/compiler "git+file://$project" numpy
