#!/usr/bin/env bash
# Runs the runtime's tests, with a soak of RUNS runs, under ThreadSanitizer and
# under AddressSanitizer.
# Usage: scripts/soak.sh [RUNS]
set -euo pipefail
source "$(dirname "$0")/common.sh"

install_debian_packages libclang-rt-22-dev
scripts/build.sh nn-runtime-tests-thread nn-runtime-tests-address

# A host that dies of a report is only a fallback to the tests, so each process
# writes its reports to a file.
reports=$(mktemp -d)
trap 'find "$reports" -type f -exec cat {} +; rm -r "$reports"' EXIT
export TSAN_OPTIONS=log_path=$reports/thread:die_after_fork=0
export ASAN_OPTIONS=log_path=$reports/address
export NN_SOAK_RUNS=${1-2000}

# Side by side, since they mostly wait.
run() { "build/test/Unit/Runtime/$1/nn-runtime-tests-$1" --gtest_brief=1; }
run thread &
status=0
run address || status=$?
wait $!
((status == 0))
! grep -rq Sanitizer: "$reports"
