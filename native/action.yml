# Made by scripts/native-manifest from ../action.yml. Edit that file, and run the script.
name: tfcheck without Docker
description: Checks Terraform and OpenTofu plans and modules, keeps one pull request comment, and gates the merge.
branding:
  icon: shield
  color: purple

inputs:
  plan:
    description: Plans or tfcheck reports, one [NAME=]GLOB a line, relative to directory.
  expect:
    description: Names that must each have a plan, as lines or a JSON array.
  directory:
    description: The folder to check, relative to the workspace.
    default: .
  terraform:
    description: Terraform versions to support, such as "1.5, 1.9.8, latest" or ">= 1.5".
  opentofu:
    description: OpenTofu versions to support.
  config:
    description: The configuration file, relative to the workspace. By default .tfcheck.yml in directory.
  fail-on:
    description: The least severity that fails the step, one of error, warning and never. By default as configured, or error.
  comment:
    description: When to start a comment, one of always, changes and never.
    default: always
  name:
    description: Identifies the comment and the report. By default made from the workflow, job, matrix index and directory.
  title:
    description: Stands in the comment's heading in place of tfcheck.
  labels:
    description: Whether to keep a label on the pull request that tells the outcome of the plans.
    default: "false"
  label-prefix:
    description: What the outcome labels start with.
    default: "tfcheck:"
  token:
    description: The token for GitHub's API.
    default: ${{ github.token }}
  ca-file:
    description: A PEM file in the workspace, with more certificate authorities to trust.
  api-timeout:
    description: Seconds to wait for each answer of GitHub's API.
    default: "10"
  matrix-index:
    description: Keeps the default names of a matrix's jobs apart. There is no need to set it.
    default: ${{ strategy.job-index }}

outputs:
  verdict:
    value: ${{ steps.tfcheck.outputs.verdict || steps.install.outputs.verdict }}
    description: One of pass, warn and fail, or error if tfcheck could not do its job.
  has-changes:
    value: ${{ steps.tfcheck.outputs.has-changes }}
    description: Either true or false. Empty if there is no plan, or one is failed or unreadable.
  add:
    value: ${{ steps.tfcheck.outputs.add }}
    description: Objects to add, replacements included.
  change:
    value: ${{ steps.tfcheck.outputs.change }}
    description: Objects to change in place.
  destroy:
    value: ${{ steps.tfcheck.outputs.destroy }}
    description: Objects to destroy, replacements included.
  replace:
    value: ${{ steps.tfcheck.outputs.replace }}
    description: Objects to replace.
  import:
    value: ${{ steps.tfcheck.outputs.import }}
    description: Objects to import.
  move:
    value: ${{ steps.tfcheck.outputs.move }}
    description: Objects to move.
  forget:
    value: ${{ steps.tfcheck.outputs.forget }}
    description: Objects to remove from the state without destroying them.
  report:
    value: ${{ steps.tfcheck.outputs.report }}
    description: The path of the JSON report, relative to the workspace.
  comment-url:
    value: ${{ steps.tfcheck.outputs.comment-url }}
    description: The comment's URL. Empty if this run wrote none.

runs:
  using: composite
  steps:
    - id: install
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/install.sh"
    - id: tfcheck
      shell: bash
      run: exec "$TFCHECK_BINARY" action
      env:
        TFCHECK_BINARY: ${{ steps.install.outputs.binary }}
        MSYS2_ENV_CONV_EXCL: INPUT_ # Git Bash would rewrite an input that looks like a path.
        INPUT_PLAN: ${{ inputs.plan }}
        INPUT_EXPECT: ${{ inputs.expect }}
        INPUT_DIRECTORY: ${{ inputs.directory }}
        INPUT_TERRAFORM: ${{ inputs.terraform }}
        INPUT_OPENTOFU: ${{ inputs.opentofu }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_FAIL-ON: ${{ inputs.fail-on }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_NAME: ${{ inputs.name }}
        INPUT_TITLE: ${{ inputs.title }}
        INPUT_LABELS: ${{ inputs.labels }}
        INPUT_LABEL-PREFIX: ${{ inputs.label-prefix }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_CA-FILE: ${{ inputs.ca-file }}
        INPUT_API-TIMEOUT: ${{ inputs.api-timeout }}
        INPUT_MATRIX-INDEX: ${{ inputs.matrix-index }}
