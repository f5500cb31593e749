#!/usr/bin/env bash
# Applies the very plans that plan.sh saved, and fails at the end if any apply failed.
set -uo pipefail

apply() {
  if [[ ! -f $1.tfplan ]]; then
    echo "Error: this backend saves no plan, so the plan that was checked cannot be applied"
    return 1
  fi
  "$TFCHECK_ENGINE" apply -input=false -lock-timeout=10m "$1.tfplan"
}

status=0 number=0
while IFS= read -r -d '' folder; do
  echo "::group::Apply $folder"
  files=$TFCHECK_FILES/$number
  (cd "$TFCHECK_TOP/$folder" && apply "$files") </dev/null >"$files.log" 2>&1 || status=1
  echo "::endgroup::"
  number=$((number + 1))
done <"$TFCHECK_FILES/folders"
exit "$status"
