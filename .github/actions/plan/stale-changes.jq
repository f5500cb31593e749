# Lists the addresses at which the plan $own[0] changes something that the plan $newest[0] does not change.
# Values are left out, since a later commit that is not applied yet may take the same attribute further.

def leaves: [tostream | select(length == 2)];

# The attributes that an update changes, so that a tag which differs in every plan vouches for nothing else.
def attributes:
  (.before | leaves) as $old
  | (.after | leaves) as $new
  | ($old - $new) + ($new - $old)
  | map(.[0] | map(strings))
  | unique[];

def changes:
  (.resource_changes[]?
    | select(.change.actions != ["no-op"] and .change.actions != ["read"])
    | {address, what: (.change | if .actions == ["update"] then attributes else .actions | sort end)}),
  (.output_changes // {} | to_entries[] | select(.value.actions != ["no-op"]) | {address: "output.\(.key)"});

(reduce ($newest[0] | changes | tojson) as $change ({}; .[$change] = true)) as $planned
| [$own[0] // error("the engine gave no JSON plan") | changes | select($planned[tojson] | not) | "- \(.address)"]
| unique[]
