#!/usr/bin/env bash
# Plans each stack that prepare.sh listed, and fails at the end if any failed.
set -uo pipefail

if [[ $LOCKS_STATE == true ]]; then lock=-lock-timeout=10m; else lock=-lock=false; fi

# Prints a JSON plan. In it, each variable that was passed as a secret is sensitive, even if the code does not say so.
with_secrets_marked() {
  if [[ -z ${TFCHECK_SECRET_VARIABLES:-} ]]; then
    cat "$1"
    return
  fi
  jq --compact-output --arg names "$TFCHECK_SECRET_VARIABLES" '
    reduce ($names | split(" ")[]) as $name (.;
      if .configuration.root_module.variables[$name] then .configuration.root_module.variables[$name].sensitive = true else . end
    )' "$1"
}

# Leaves the log in $1.out, followed by the plan as JSON where the backend gives it. Only the log has the warnings.
plan() {
  "$TFCHECK_ENGINE" init -input=false "$lock" 2>&1 | tee "$1.out" || return
  local failed=0
  "$TFCHECK_ENGINE" plan -input=false "$lock" -out="$1.tfplan" 2>&1 | tee -a "$1.out" || failed=1
  if ((failed)) && grep -q 'Saving a generated plan is currently not supported' "$1.out"; then
    # A run on a remote backend is read from its text.
    "$TFCHECK_ENGINE" plan -input=false "$lock" 2>&1 | tee "$1.out"
    return
  fi
  # A plan that fails is often saved too, and its JSON names the secrets that its errors may quote.
  if [[ $failed == 0 || -f $1.tfplan ]] && "$TFCHECK_ENGINE" show -json "$1.tfplan" >"$1.json"; then
    with_secrets_marked "$1.json" >>"$1.out" || failed=1
  fi
  return "$failed"
}

status=0 number=0
while IFS= read -r -d '' folder; do
  echo "::group::Plan $folder"
  (cd "$TFCHECK_FILES/../$folder" && plan "$TFCHECK_FILES/$number") </dev/null || status=1
  echo "::endgroup::"
  number=$((number + 1))
done <"$TFCHECK_FILES/folders"
exit "$status"
