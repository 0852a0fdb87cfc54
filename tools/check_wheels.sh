#!/usr/bin/env bash
# Checks that on each platform the dependencies have wheels, so that an install needs no compiler.
set -euo pipefail
python=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"$python" -c 'import tomllib
print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"], sep="\n")' > "$work/all"

check() { # a pattern for the dependencies that are known to have none, and the platform's tags
  grep -Ev "^($1)>" "$work/all" > "$work/wanted"
  shift
  "$python" -m pip download --quiet --only-binary :all: --python-version 3.13 --dest "$work/wheels" \
    "${@/#/--platform=}" -r "$work/wanted"
  echo "$1: as the README says"
}
check none macosx_14_0_arm64
check none macosx_14_0_x86_64
check none win_amd64
check pyahocorasick win_arm64
check none manylinux_2_28_aarch64 manylinux_2_27_aarch64 manylinux2014_aarch64
check scikit-learn musllinux_1_2_x86_64
check 'scikit-learn|matplotlib' musllinux_1_2_aarch64
