#!/usr/bin/env bash
# Checks format, lint and types. It needs a finished build.
# Usage: scripts/lint.sh [--all]
#
# clang-tidy is slow, so without --all it sees only the files changed since
# $NN_LINT_BASE, or else since the merge base with origin/main. When that is
# HEAD itself, it sees the last four hours of commits.
set -euo pipefail
source "$(dirname "$0")/common.sh"

if [[ $# -gt 1 || ${1---all} != --all ]]; then
  echo "usage: scripts/lint.sh [--all]" >&2
  exit 1
fi

install_debian_packages git clang-format-22 clang-tidy-22
install_conda_packages clang-format=22.1.0 clang-tools=22.1.0 git
install_python_packages

sources=('*.c' '*.cpp' '*.h')

# Prints nothing if no commit is early enough.
lint_base() {
  local base=${NN_LINT_BASE-}
  if [[ -z $base ]]; then
    base=$(git merge-base HEAD origin/main 2>/dev/null || git rev-parse HEAD)
    if [[ $base == "$(git rev-parse HEAD)" ]]; then
      base=$(git rev-list -1 --before=$(($(git log -1 --format=%ct) - 4 * 3600)) HEAD)
    fi
  fi
  echo "$base"
}

all_files() {
  git ls-files --cached --others --exclude-standard -- "${sources[@]}" |
    grep -vxFf <(git ls-files --deleted)
}

changed_files() {
  git diff --name-only --diff-filter=d "$1" -- "${sources[@]}" &&
    git ls-files --others --exclude-standard -- "${sources[@]}"
}

all_files | xargs -d '\n' clang-format-22 --dry-run --Werror
.venv/bin/ruff check
.venv/bin/ruff format --check
.venv/bin/mypy

base=$(lint_base)
if [[ $# -eq 1 || -z $base ]]; then
  files=$(all_files)
else
  files=$(changed_files "$base")
fi
printf '%s' "$files" | .venv/bin/python scripts/tidy.py
