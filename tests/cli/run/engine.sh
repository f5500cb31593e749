#!/bin/sh
# Stands in for Terraform, so that `cargo test` needs no engine. It is like the real one in its state, lock, saved plan,
# signals and exit codes.
#
# A stack wants a resource for each line `# NAME=VALUE` of its main.tf and var files. The value `@FOLDER` is what that
# folder's state has under the same name. A state is `NAME=VALUE` lines. A file `on-COMMAND` in the stack's folder is
# run in the middle of that command, and each call is added to the file $CALLS.
set -u
command=$1
shift
state=terraform.tfstate
if [ "${TF_WORKSPACE:-default}" != default ]; then state=terraform.tfstate.d/$TF_WORKSPACE/$state; fi
data=${TF_DATA_DIR:-.terraform}
out='' locks=true var_files='' last=''
for last in "$@"; do
  case $last in
  -out=*) out=${last#*=} ;;
  -lock=false) locks=false ;;
  -var-file=*) var_files="$var_files ${last#*=}" ;;
  esac
done
echo "${PWD##*/}${TF_WORKSPACE:+/$TF_WORKSPACE} $command $*" >>"$CALLS"

fail() {
  printf '\nError: %s\n\n%s\n' "$1" "${2:-}" >&2
  unlock
  exit 1
}

held=''
lock() {
  mkdir -p "$(dirname "$state")"
  [ "$locks" = false ] && return
  mkdir "$state.lock" 2>/dev/null || fail 'Error acquiring the state lock'
  held=$state.lock
}
unlock() { [ -z "$held" ] || rmdir "$held"; }

# The first interrupt lets the current change finish. The second ends the engine as it is.
interrupted=''
trap '[ -z "$interrupted" ] || exit 1; interrupted=1' INT TERM

hook() {
  # shellcheck disable=SC1090
  [ ! -f "on-$command" ] || . "./on-$command"
}

# For a hook: waits until the file $CALLS.NAME exists.
await() {
  until [ -e "$CALLS.$1" ]; do sleep 0.02; done
}

value_in() { sed -n "s/^$2=//p" "$1" 2>/dev/null | tail -n 1; }

# Prints `ACTION NAME OLD NEW` for each change.
changes() {
  # shellcheck disable=SC2086
  cat main.tf $var_files | sed -n 's/^# \([a-z]*=\)/\1/p' >"$data/wanted"
  cat "$data/wanted" "$state" 2>/dev/null | cut -d = -f 1 | sort -u | while read -r name; do
    old=$(value_in "$state" "$name") new=$(value_in "$data/wanted" "$name")
    case $new in @*) new=$(value_in "${new#@}/$state" "$name") new=${new:-none} ;; esac
    if [ -z "$old" ]; then
      echo "create $name - $new"
    elif [ -z "$new" ]; then
      echo "delete $name $old -"
    elif [ "$old" != "$new" ]; then
      echo "update $name $old $new"
    fi
  done
}

side() { if [ "$2" = - ]; then echo null; else echo "{\"id\": \"$1\", \"input\": \"$2\"}"; fi; }

case $command in
init)
  mkdir -p "$data"
  echo 'Initializing the backend...'
  # The engine refuses a workspace that is missing, unless it would be the first.
  if [ -d terraform.tfstate.d ] && [ ! -d "$(dirname "$state")" ]; then fail 'Currently selected workspace does not exist'; fi
  hook
  echo '# Written by init.' >>.terraform.lock.hcl
  ;;
plan)
  [ -d "$data" ] || fail 'Backend initialization required'
  lock
  hook
  [ -z "$interrupted" ] || fail 'Planning was interrupted'
  { cat "$state" 2>/dev/null | cksum && changes; } >"$out"
  unlock
  ;;
show)
  variables='"variables": {}'
  hook
  printf '{"format_version": "1.2", "terraform_version": "1.9.8", %s, "planned_values": {}, "resource_changes": [' "$variables"
  comma=''
  tail -n +2 "$last" | while read -r action name old new; do
    printf '%s{"address": "thing.%s", "mode": "managed", "type": "thing", "name": "%s", "change": {"actions": ["%s"], ' \
      "$comma" "$name" "$name" "$action"
    printf '"before": %s, "after": %s, "before_sensitive": {}, "after_sensitive": {}}}' "$(side "$name" "$old")" "$(side "$name" "$new")"
    comma=,
  done
  echo '], "errored": false}'
  ;;
apply)
  lock
  [ "$(cat "$state" 2>/dev/null | cksum)" = "$(head -n 1 "$last")" ] || fail 'Saved plan is stale'
  tail -n +2 "$last" >"$data/changes"
  while read -r action name old new; do
    [ -z "$interrupted" ] || fail 'execution halted'
    case $action in
    create) doing=Creating done=Creation ;;
    update) doing=Modifying done=Modifications ;;
    *) doing=Destroying done=Destruction ;;
    esac
    echo "thing.$name: $doing..."
    hook
    { grep -v "^$name=" "$state" 2>/dev/null; [ "$new" = - ] || echo "$name=$new"; } >"$data/state"
    cp "$data/state" "$state"
    echo "thing.$name: $done complete after 0s"
  done <"$data/changes"
  count() { grep -c "^$1" "$data/changes"; }
  printf '\nApply complete! Resources: %s added, %s changed, %s destroyed.\n' "$(count create)" "$(count update)" "$(count delete)"
  unlock
  ;;
state)
  hook
  cp "$last" "$state"
  ;;
*) fail "There is no command named $command" ;;
esac
