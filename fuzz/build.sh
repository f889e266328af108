#!/bin/sh
# Builds the fuzzer with libFuzzer's coverage counters, and prints its path.
# No sanitizer is needed, as the readers have no unsafe code; so stable Rust will do.
set -eu
cd "$(dirname "$0")"
host=$(rustc -vV | sed -n 's/^host: //p')
coverage=-Cllvm-args=-sanitizer-coverage
RUSTFLAGS="-Cpasses=sancov-module $coverage-level=4 $coverage-inline-8bit-counters \
$coverage-pc-table $coverage-trace-compares" cargo build --quiet --release --target "$host"
echo "${CARGO_TARGET_DIR:-$PWD/target}/$host/release/read"
