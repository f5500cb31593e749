#!/usr/bin/env bash
# Fails if a plan that plan.sh saved could undo a later commit. $NEWEST is the checked folder in a checkout of the
# branch's newest commit.
#
# The review cannot tell, since the plan sets the very values that were reviewed. The newest code can: while this commit
# is still to be applied, that code changes all that this commit does. Once a later one is applied, it no longer does.
set -euo pipefail

here=$(dirname "$0")
newest_files=$NEWEST/.tfcheck-run
rm -rf "$newest_files"
mkdir -p "$newest_files"
cp "$TFCHECK_FILES/folders" "$newest_files"
# A stack that the newest code cannot plan vouches for no change, which the comparison below then finds.
TFCHECK_FILES=$newest_files LOCKS_STATE=false bash "$here/plan.sh" || true

status=0 number=0
while IFS= read -r -d '' folder; do
  touch "$newest_files/$number.json"
  stale=$(jq --null-input --raw-output --from-file "$here/stale-changes.jq" \
    --slurpfile own "$TFCHECK_FILES/$number.json" --slurpfile newest "$newest_files/$number.json")
  if [[ $stale ]]; then
    echo "In $folder, the newest commit does not plan these changes:"
    echo "$stale"
    status=1
  fi
  number=$((number + 1))
done <"$TFCHECK_FILES/folders"
if ((status)); then
  echo "::error::This job applies nothing, since it could undo a later commit of the branch. The log lists the changes" \
    "that the newest commit does not plan. If anything is still to be applied, open a pull request that touches the stack."
fi
exit "$status"
