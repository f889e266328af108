#!/bin/bash
# Fuzzes the trace readers: fuzz/run.sh FUZZER OUT SECONDS FORMAT...
# FUZZER is the path that fuzz/build.sh prints; the format `auto` fuzzes detection.
# OUT gets each format's log and corpus, and a FORMAT-crash-* file for each finding.
set -eu
fuzzer=$1 out=$2 seconds=$3
shift 3
samples=$(dirname "$0")/../crates/ftlab-trace/tests/samples
for format; do
    mkdir -p "$out/$format"
    for sample in "$samples"/*; do
        name=$(basename "$sample")
        [[ $format == auto || $name == "$format".* ]] || continue
        # The first byte chooses settings: none, skipping, and two column mappings.
        for choice in 000 001 070 110; do
            { printf "\\$choice"; cat "$sample"; } > "$out/$format/$name.$choice"
        done
    done
    TIMEFORMAT='CPU seconds: %U user, %S system'
    {
        time FORMAT=$format "$fuzzer" "$out/$format" -max_total_time="$seconds" -max_len=2048 \
            -print_final_stats=1 -artifact_prefix="$out/$format-" || echo "FAILED"
    } >> "$out/$format.log" 2>&1
done
