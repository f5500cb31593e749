#!/usr/bin/env bash
# Sets the job's environment and the action's outputs. Stack number N keeps its files as $TFCHECK_FILES/N.*.
set -euo pipefail

setting() { jq --raw-output --arg name "$1" '.[$name] // ""' <<<"$SETTINGS"; }

# Leaves a variable alone if the value is empty. The delimiter lets a value have several lines.
set_variable() {
  if [[ $2 ]]; then printf '%s<<TFCHECK_END\n%s\nTFCHECK_END\n' "$1" "$2" >>"$GITHUB_ENV"; fi
}

# One NAME=FILE line for each stack.
set_lines() {
  echo "$1<<TFCHECK_END"
  jq --raw-output --arg files "$files" --arg ending "$2" 'to_entries[] | "\(.value.name)=\($files)/\(.key).\($ending)"' <<<"$STACKS"
  echo TFCHECK_END
}

# Ends the job. The error also becomes each stack's log, so that the comment shows it.
fail() {
  echo "::error::$1"
  for number in $(jq 'keys[]' <<<"$STACKS"); do echo "Error: $1" >"$files/$number.out"; done
  exit 1
}

# Plans hold secrets, so they stay out of the workspace, which a later step may upload.
files=$RUNNER_TEMP/tfcheck-run
rm -rf "$files"
mkdir -p "$files" "$RUNNER_TEMP/providers"
jq --join-output '.[].folder + "\u0000"' <<<"$STACKS" >"$files/folders"
names_file=$RUNNER_TEMP/stacks-$(sha256sum <<<"$STACKS" | cut -c 1-16).json
jq --compact-output 'map(.name)' <<<"$STACKS" >"$names_file"
{
  set_lines plans out
  set_lines logs log
  set_lines newest-plans newest
  echo "names=$(<"$names_file")"
  echo "names-file=$names_file"
  echo "scripts=$GITHUB_ACTION_PATH"
} >>"$GITHUB_OUTPUT"

case $(setting engine | tr '[:upper:]' '[:lower:]') in
terraform) set_variable TFCHECK_ENGINE terraform ;;
opentofu | tofu) set_variable TFCHECK_ENGINE tofu ;;
*) fail "the input engine must be terraform or opentofu" ;;
esac
set_variable TFCHECK_TOP "$GITHUB_WORKSPACE/$(setting directory)"
set_variable TFCHECK_FILES "$files"
set_variable TF_IN_AUTOMATION true
set_variable TF_PLUGIN_CACHE_DIR "${TF_PLUGIN_CACHE_DIR:-$RUNNER_TEMP/providers}"
set_variable TF_WORKSPACE "$(setting workspace)"
set_variable TF_CLI_ARGS_init "$(setting init-args | tr '\n' ' ')"
set_variable TF_CLI_ARGS_plan "$(setting plan-args | tr '\n' ' ')"
if [[ $(setting azure-client-id) ]]; then
  set_variable ARM_USE_OIDC true
  set_variable ARM_CLIENT_ID "$(setting azure-client-id)"
  set_variable ARM_TENANT_ID "$(setting azure-tenant-id)"
  set_variable ARM_SUBSCRIPTION_ID "$(setting azure-subscription-id)"
fi

secret_variables=''
while read -r line; do
  if [[ $line =~ ^([A-Za-z_][A-Za-z0-9_]*)=(.*)$ ]]; then
    name=${BASH_REMATCH[1]} value=${BASH_REMATCH[2]}
    if [[ $value ]]; then echo "::add-mask::${value//%/%25}"; fi
    set_variable "$name" "$value"
    if [[ $name == TF_VAR_* ]]; then secret_variables+=" ${name#TF_VAR_}"; fi
  elif [[ $line ]]; then
    fail "each line of the secret variables must be NAME=VALUE, so pass a value of several lines in base64"
  fi
done <<<"${VARIABLES//$'\r'/}"
set_variable TFCHECK_SECRET_VARIABLES "$secret_variables"
