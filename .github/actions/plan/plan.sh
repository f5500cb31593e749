#!/usr/bin/env bash
# Plans each stack that prepare.sh listed, and fails at the end if any failed.
set -uo pipefail

if [[ $LOCKS_STATE == true ]]; then lock=-lock-timeout=10m; else lock=-lock=false; fi

# Prints the variables of a JSON plan that were passed as secrets, and that the code does not declare sensitive.
# A plan gives an ephemeral variable at most its default, and engines before 1.0 may not say which are sensitive.
unmarked_secrets() {
  [[ ${TFCHECK_SECRET_VARIABLES:-} ]] || return 0
  jq --raw-output --arg names "$TFCHECK_SECRET_VARIABLES" '
    select(.terraform_version // "" | startswith("0.") | not)
    | .configuration.root_module.variables as $declared
    | .variables as $given
    | $names | split(" ")
    | map(select($declared[.] and $given[.].value != $declared[.].default and ($declared[.].sensitive | not)))
    | join(", ")' "$1"
}

# Leaves the log in $1.out, followed by the plan as JSON where the backend gives it. Only the log has the warnings.
# Nothing of it goes to the job's log, which would show what the comment hides.
plan() {
  "$TFCHECK_ENGINE" init -input=false "$lock" >"$1.out" 2>&1 || return
  local failed=0 unmarked
  "$TFCHECK_ENGINE" plan -input=false "$lock" -out="$1.tfplan" >>"$1.out" 2>&1 || failed=1
  if ((failed)) && grep -q 'Saving a generated plan is currently not supported' "$1.out"; then
    # A run on a remote backend is read from its text.
    "$TFCHECK_ENGINE" plan -input=false "$lock" >"$1.out" 2>&1
    return
  fi
  # A plan that fails is often saved too, and its JSON names the secrets that its errors may quote.
  if [[ $failed == 0 || -f $1.tfplan ]] && "$TFCHECK_ENGINE" show -json "$1.tfplan" >"$1.json"; then
    cat "$1.json" >>"$1.out"
    unmarked=$(unmarked_secrets "$1.json") || failed=1
    if [[ $unmarked ]]; then
      # The plan may show the secret, and whatever the code makes of it, so this error takes its place.
      printf 'Error: A secret is passed to a variable that is not sensitive\n\n%s\n' \
        "Add sensitive = true to: $unmarked. Pass what is no secret in plan-args." | tee "$1.out"
      failed=1
    fi
  fi
  return "$failed"
}

status=0 number=0
while IFS= read -r -d '' folder; do
  echo "::group::Plan $folder"
  (cd "$TFCHECK_TOP/$folder" && plan "$TFCHECK_FILES/$number") </dev/null || status=1
  echo "::endgroup::"
  number=$((number + 1))
done <"$TFCHECK_FILES/folders"
exit "$status"
