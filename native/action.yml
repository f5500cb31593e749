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
    description: Names that must each have a plan, as lines or a JSON array. With the empty array, having no plan passes.
  directory:
    description: The folder to check, relative to the workspace.
    default: .
  terraform:
    description: Terraform versions to support, such as "1.5, 1.9.8, latest" or ">= 1.5".
  opentofu:
    description: OpenTofu versions to support.
  providers:
    description: Provider versions to support, one NAME=LIST a line, such as "aws=5.0, latest".
  fetch:
    description: Whether to follow module calls to the public registries and to GitHub.
    default: "false"
  config:
    description: The configuration file, relative to the workspace. By default the nearest .tfcheck.yml, from directory up.
  fail-on:
    description: The least severity that fails the step, one of error, warning and never. By default as configured, or error.
  comment:
    description: When to start a comment, one of always, changes and never.
    default: always
  name:
    description: Identifies the comment and the report. By default made from the workflow, job, matrix index and directory.
  title:
    description: Stands in the comment's heading in place of tfcheck.
  note:
    description: Your own Markdown, shown under the comment's heading.
  sarif:
    description: A file in the workspace to write the findings to, as SARIF.
  reviewed:
    description: After the merge, compares the plans with what the pull request's comments showed. Either require or warn.
  arguments:
    description: The arguments of init and plan that choose the state and variables, where two jobs differ in nothing else.
  applied:
    description: Apply logs or their reports, one [NAME=]GLOB a line, to report on the merged pull request.
  issue:
    description: Whether a run outside a pull request keeps one issue open while a plan has changes or fails.
    default: "false"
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
  affected:
    value: ${{ steps.tfcheck.outputs.affected }}
    description: The stacks that the change can reach, as a JSON array. In doubt, all of them.
  bump:
    value: ${{ steps.tfcheck.outputs.bump }}
    description: The highest version bump that the change asks of a module, one of major, minor and patch, or empty.
  report:
    value: ${{ steps.tfcheck.outputs.report }}
    description: The path of the JSON report, relative to the workspace.
  comment-url:
    value: ${{ steps.tfcheck.outputs.comment-url }}
    description: The URL of the comment or issue. Empty if this run wrote none.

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
        INPUT_PROVIDERS: ${{ inputs.providers }}
        INPUT_FETCH: ${{ inputs.fetch }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_FAIL-ON: ${{ inputs.fail-on }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_NAME: ${{ inputs.name }}
        INPUT_TITLE: ${{ inputs.title }}
        INPUT_NOTE: ${{ inputs.note }}
        INPUT_SARIF: ${{ inputs.sarif }}
        INPUT_REVIEWED: ${{ inputs.reviewed }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        INPUT_APPLIED: ${{ inputs.applied }}
        INPUT_ISSUE: ${{ inputs.issue }}
        INPUT_LABELS: ${{ inputs.labels }}
        INPUT_LABEL-PREFIX: ${{ inputs.label-prefix }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_CA-FILE: ${{ inputs.ca-file }}
        INPUT_API-TIMEOUT: ${{ inputs.api-timeout }}
        INPUT_MATRIX-INDEX: ${{ inputs.matrix-index }}
