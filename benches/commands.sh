#!/usr/bin/env bash
# Times the file commands, and prints millions of lines a second as Markdown. Needs hyperfine.
# Usage: commands.sh BLOOMLAB
set -euo pipefail
bloomlab=$(realpath "$1")
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
cd "$folder"

lines=10000000
# Each file has 100,000 distinct keys, of which the strangers share none with the members.
keys() { awk -v n=$lines -v format="$1" -v first="$2" 'BEGIN { for (i = 0; i < n; i++) { key = first + i % 100000; printf format "\n", key, key, key, key } }'; }
rate() {
    hyperfine --shell none --warmup 1 --runs 5 --output null --export-csv times.csv "$bloomlab $*" >/dev/null 2>&1
    awk -F, -v n=$lines 'NR == 2 { printf " %.0f |", n / $4 / 1e6 }' times.csv
}
row() {
    keys "$3" 0 >members
    keys "$3" 100000 >strangers
    printf '| %s |' "$1"
    rate build members -o filter --force --n 100k --key-type "$2"
    rate query filter strangers
    rate query filter members
    echo
}

echo '| Keys | `build --n 100k` | `query`, few matches | `query`, printing every line |'
echo '|---|--:|--:|--:|'
row 'Strings such as `user12345`' string 'user%d'
row 'Integers' int64 '%d'
row '32 hex digits, as strings' string '%08x%08x%08x%08x'
row 'The same, as `hex`' hex '%08x%08x%08x%08x'
