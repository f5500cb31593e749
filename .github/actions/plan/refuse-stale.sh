#!/usr/bin/env bash
# Fails unless the report $NEWEST_REPORT, of the branch's newest commit, holds each change of the report $OWN_REPORT.
#
# A run that comes after that of a later commit puts the older values back. The review cannot tell, since those are the
# very values that were reviewed. But a change that the newest commit would make too undoes nothing.
set -euo pipefail

stale=$(jq --null-input --raw-output --slurpfile own "$OWN_REPORT" --slurpfile newest "$NEWEST_REPORT" '
  def changes:
    .plans[]
    | {stack: .name} + (
      (.resources[] | select(.action != "read") | {address, action, fingerprint}),
      (.invocations[]? | {address: .}),
      (.outputs // {} | keys[] | {address: "output.\(.)"})
    );

  (reduce ($newest[0] | changes | tojson) as $change ({}; .[$change] = true)) as $wanted
  | $own[0] | changes | select($wanted[tojson] | not) | "- \(.stack): \(.address)"')

if [[ $stale ]]; then
  printf 'The newest commit does not make these changes, or makes them differently:\n%s\n' "$stale"
  echo "::error::This job applies nothing, since it could undo a later commit of the branch. Let that commit's Apply" \
    "run. If anything is then left to apply, open a pull request that touches the stack."
  exit 1
fi
