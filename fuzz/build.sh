#!/bin/sh
# Builds a fuzzer, `read` (the default), `jobs`, `device` or `settings`, with libFuzzer's coverage counters, and prints its path.
# No sanitizer is needed, as the readers have no unsafe code; so stable Rust will do.
set -eu
cd "$(dirname "$0")"
name=${1:-read}
host=$(rustc -vV | sed -n 's/^host: //p')
coverage=-Cllvm-args=-sanitizer-coverage
RUSTFLAGS="-Cpasses=sancov-module $coverage-level=4 $coverage-inline-8bit-counters \
$coverage-pc-table $coverage-trace-compares" cargo build --quiet --release --target "$host" \
    --bin "$name" --features "$name"
echo "${CARGO_TARGET_DIR:-$PWD/target}/$host/release/$name"
