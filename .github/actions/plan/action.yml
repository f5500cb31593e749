name: Plan stacks
description: Installs the engine, signs in to the clouds and plans one batch of stacks. It is a part of tfcheck's reusable workflows, and can change with any release.

inputs:
  settings:
    description: The inputs of the reusable workflow, as a JSON object.
    required: true
  stacks:
    description: The folder and name of each stack, as a JSON array.
    required: true
  variables:
    description: Secret environment variables, one NAME=VALUE a line.
  lock:
    description: Whether to lock the state. Only a plan that will be applied needs to.
    default: "false"

outputs:
  plans:
    description: One NAME=FILE a line, for tfcheck's input plan.
    value: ${{ steps.prepare.outputs.plans }}
  logs:
    description: The same for the logs that apply.sh writes.
    value: ${{ steps.prepare.outputs.logs }}
  newest-plans:
    description: The same for the plans that plan-newest.sh makes.
    value: ${{ steps.prepare.outputs.newest-plans }}
  names:
    description: The stacks' names, as a JSON array.
    value: ${{ steps.prepare.outputs.names }}
  names-file:
    description: A file with that array, under a name that no other batch's has.
    value: ${{ steps.prepare.outputs.names-file }}
  scripts:
    description: The folder that holds apply.sh and the other scripts.
    value: ${{ steps.prepare.outputs.scripts }}

runs:
  using: composite
  steps:
    - id: prepare
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/prepare.sh"
      env:
        SETTINGS: ${{ inputs.settings }}
        STACKS: ${{ inputs.stacks }}
        VARIABLES: ${{ inputs.variables }}

    - if: env.TFCHECK_ENGINE == 'terraform'
      uses: hashicorp/setup-terraform@dfe3c3f87815947d99a8997f908cb6525fc44e9e # v4.0.1
      with:
        terraform_version: ${{ fromJSON(inputs.settings).engine-version }}
        terraform_wrapper: false
    - if: env.TFCHECK_ENGINE == 'tofu'
      uses: opentofu/setup-opentofu@a1320f892987e89d278cc92dc5adc984fb93aca4 # v2.0.2
      with:
        tofu_version: ${{ fromJSON(inputs.settings).engine-version }}
        tofu_wrapper: false

    # Azure needs no step: its providers and backend ask for the token themselves, given what prepare.sh sets.
    - if: fromJSON(inputs.settings).aws-role
      uses: aws-actions/configure-aws-credentials@e6de054238d6b7531b4efff3b6587d9aade6a06c # v6.2.3
      with:
        role-to-assume: ${{ fromJSON(inputs.settings).aws-role }}
        aws-region: ${{ fromJSON(inputs.settings).aws-region }}
    - if: fromJSON(inputs.settings).google-identity-provider
      uses: google-github-actions/auth@7c6bc770dae815cd3e89ee6cdf493a5fab2cc093 # v3.0.0
      with:
        workload_identity_provider: ${{ fromJSON(inputs.settings).google-identity-provider }}
        service_account: ${{ fromJSON(inputs.settings).google-service-account }}

    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/plan.sh"
      env:
        LOCKS_STATE: ${{ inputs.lock }}
