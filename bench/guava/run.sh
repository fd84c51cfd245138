#!/usr/bin/env bash
# Times lookups in the same filters by Guava and by maybeset, and fails if their hit counts differ.
# Needs a JDK and Guava: Debian's libguava-java, or a jar named by GUAVA_JAR.
set -euo pipefail
cd "$(dirname "$0")/../.."
jar=${GUAVA_JAR:-/usr/share/java/guava.jar}
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

printf 'keys\ttype\tmembers\tguava_ns\tmaybeset_ns\tratio\n'
for keys in 1000000 50000000; do
  for type in int text; do
    java -XX:+UseParallelGC -XX:+UseTransparentHugePages -Xms2g -Xmx2g -cp "$jar" \
      bench/guava/GuavaLookups.java "$work/filter" $type $keys >"$work/guava"
    cargo run -q --release -p maybeset --features foreign --example guava_lookups "$work/filter" $type >"$work/ours"
    paste "$work/guava" "$work/ours" | awk -v keys=$keys -v type=$type -v OFS='\t' '
      $1 != $3 { print "the hit counts differ: " $0; exit 1 }
      { print keys, type, NR == 1 ? "half" : "none", $2, $4, sprintf("%.1f", $2 / $4) }'
  done
done
