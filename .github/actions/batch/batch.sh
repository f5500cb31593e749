#!/usr/bin/env bash
# Prints the outputs that action.yml describes. GitHub allows a matrix 256 jobs.
set -euo pipefail

jq --null-input --raw-output --argjson folders "${STACKS:?tfcheck gave no list of stacks}" \
  --arg workspace "$WORKSPACE" --argjson jobs "$MAX_JOBS" '
  def name: if $workspace == "" then . elif . == "." then $workspace else "\(.)/\($workspace)" end;
  def title: .[0].name + if length > 1 then " and \(length - 1) more" else "" end;

  ($folders | map({folder: ., name: name})) as $stacks
  | ([$jobs, 256] | min | [floor, 1] | max) as $jobs
  | ([($stacks | length) / $jobs | ceil, 1] | max) as $size
  | [range(0; $stacks | length; $size) as $id | $stacks[$id:$id + $size] | {id: $id, title: title, stacks: tojson}]
  | "batches=\(tojson)", "names=\($stacks | map(.name) | tojson)"'
echo "artifacts=tfcheck-$(cksum <<<"$CALL" | cut -d ' ' -f 1)"
