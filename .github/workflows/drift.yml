# A reusable workflow; docs/workflows.md shows how to call it. It names org/tfcheck@v1 in full, since a relative
# path would lead into the caller's checkout.
name: Look for drift in every stack
on:
  workflow_call:
    inputs:
      directory:
        description: The folder that holds the stacks.
        type: string
        default: .
      engine:
        description: Either terraform or opentofu.
        type: string
        default: terraform
      engine-version:
        description: The engine's version, in quotes, such as "1.10.5".
        type: string
        default: latest
      workspace:
        description: The workspace to plan each stack in.
        type: string
      init-args:
        description: More arguments for init.
        type: string
      plan-args:
        description: More arguments for plan.
        type: string
      aws-role:
        description: The ARN of the AWS role to assume through OIDC.
        type: string
      aws-region:
        description: The region to assume it in.
        type: string
        default: us-east-1
      azure-client-id:
        description: The Azure application to sign in as through OIDC.
        type: string
      azure-tenant-id:
        description: Its tenant.
        type: string
      azure-subscription-id:
        description: The subscription to work in.
        type: string
      google-identity-provider:
        description: The full name of the Google Cloud workload identity provider.
        type: string
      google-service-account:
        description: The service account to act as.
        type: string
      runs-on:
        description: The label of a Linux runner that has Docker and jq.
        type: string
        default: ubuntu-latest
      max-jobs:
        description: The most jobs to share the stacks out among, up to 256.
        type: number
        default: 50
      environment:
        description: The GitHub environment that the engine's jobs run in.
        type: string
    secrets:
      variables:
        description: Environment variables for the engine, one NAME=VALUE a line.
permissions: {}

concurrency:
  group: tfcheck-drift:${{ github.workflow }}:${{ inputs.directory }}:${{ inputs.workspace }}

jobs:
  list:
    runs-on: ${{ inputs.runs-on }}
    permissions:
      contents: read
    outputs:
      batches: ${{ steps.batch.outputs.batches }}
      names: ${{ steps.batch.outputs.names }}
      artifacts: ${{ steps.batch.outputs.artifacts }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: org/tfcheck@v1
        id: tfcheck
        with:
          directory: ${{ inputs.directory }}
          expect: "[]"
          comment: never
          fail-on: never
      - uses: org/tfcheck/.github/actions/batch@v1
        id: batch
        with:
          stacks: ${{ steps.tfcheck.outputs.affected }}
          workspace: ${{ inputs.workspace }}
          max-jobs: ${{ inputs.max-jobs }}
          call: drift ${{ toJSON(inputs) }}

  plan:
    name: plan ${{ matrix.title }}
    needs: list
    if: needs.list.outputs.names != '[]'
    runs-on: ${{ inputs.runs-on }}
    environment: ${{ inputs.environment }}
    permissions:
      contents: read
      id-token: write # OIDC
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.list.outputs.batches) }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: org/tfcheck/.github/actions/plan@v1
        id: plan
        with:
          settings: ${{ toJSON(inputs) }}
          stacks: ${{ matrix.stacks }}
          variables: ${{ secrets.variables }}
      # The plan holds secrets and stays on this runner. Only the masked report is uploaded.
      - uses: org/tfcheck@v1
        id: tfcheck
        if: ${{ !cancelled() && steps.plan.outputs.plans != '' }}
        with:
          directory: ${{ inputs.directory }}
          name: batch ${{ matrix.id }}
          plan: ${{ steps.plan.outputs.plans }}
          expect: ${{ steps.plan.outputs.names }}
          comment: never
          fail-on: never
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() && steps.tfcheck.outputs.report != '' }}
        with:
          name: ${{ needs.list.outputs.artifacts }}-plan-${{ matrix.id }}
          path: ${{ steps.tfcheck.outputs.report }}
          overwrite: true

  tfcheck:
    needs: [list, plan]
    if: ${{ !cancelled() }}
    runs-on: ${{ inputs.runs-on }}
    permissions:
      contents: read
      issues: write # the issue
    env:
      SCOPE: ${{ inputs.directory != '.' && inputs.directory || '' }} ${{ inputs.workspace }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          pattern: ${{ needs.list.outputs.artifacts }}-plan-*
          merge-multiple: true
          path: ${{ inputs.directory }}/.tfcheck-${{ github.run_id }}/plan
      - uses: org/tfcheck@v1
        if: ${{ !cancelled() }}
        with:
          directory: ${{ inputs.directory }}
          name: ${{ github.workflow }} ${{ env.SCOPE }}
          arguments: ${{ inputs.init-args }} ${{ inputs.plan-args }}
          expect: ${{ needs.list.outputs.names }}
          plan: .tfcheck-${{ github.run_id }}/plan/*.json
          issue: true
          note: To keep something that drifted, put it in the code. To undo it, merge a pull request that touches the stack.
