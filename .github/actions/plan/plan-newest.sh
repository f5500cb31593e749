#!/usr/bin/env bash
# Plans the same stacks in the branch's newest commit, whose checked folder is $NEWEST. Stack number N's log becomes
# $TFCHECK_FILES/N.newest.
set -euo pipefail

files=$TFCHECK_FILES/newest
rm -rf "$files"
mkdir -p "$files"
cp "$TFCHECK_FILES/folders" "$files"
# A stack that cannot be planned there vouches for no change, which refuse-stale.sh then finds.
TFCHECK_TOP=$NEWEST TFCHECK_FILES=$files LOCKS_STATE=false bash "$(dirname "$0")/plan.sh" || true

shopt -s nullglob
for log in "$files"/*.out; do
  mv "$log" "$TFCHECK_FILES/$(basename "$log" .out).newest"
done
