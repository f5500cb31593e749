name: Batch stacks
description: Shares stacks out among the jobs of a matrix. It is a part of tfcheck's reusable workflows, and can change with any release.

inputs:
  stacks:
    description: The folders, as a JSON array.
    required: true
  workspace:
    description: The workspace that they are planned in, if not the default one.
  max-jobs:
    description: The most batches to make.
    required: true
  call:
    description: Text that tells this call of a reusable workflow from the others in its run.
    required: true

outputs:
  batches:
    description: A JSON array with the id, title and stacks of each batch. A stack has a folder and a name.
    value: ${{ steps.batch.outputs.batches }}
  names:
    description: The name of each stack's plan, as a JSON array.
    value: ${{ steps.batch.outputs.names }}
  artifacts:
    description: What the names of this call's artifacts start with.
    value: ${{ steps.batch.outputs.artifacts }}

runs:
  using: composite
  steps:
    - id: batch
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/batch.sh" >> "$GITHUB_OUTPUT"
      env:
        STACKS: ${{ inputs.stacks }}
        WORKSPACE: ${{ inputs.workspace }}
        MAX_JOBS: ${{ inputs.max-jobs }}
        CALL: ${{ inputs.call }}
