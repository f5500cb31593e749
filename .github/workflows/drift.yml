# A reusable workflow; docs/workflows.md shows how to call it. What it decides is in src/github/workflow/. It names
# org/tfcheck in full, since a relative path would lead into the caller's checkout.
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
        description: The engine's version, in quotes, such as "1.10.5". By default that of the stack's pin file, or the latest.
        type: string
      workspace:
        description: The workspace to plan each stack in, unless the key stacks gives it one.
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
        description: The label of a Linux or macOS runner.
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
      artifacts: ${{ steps.list.outputs.artifacts }}
      wave-1: ${{ steps.list.outputs.wave-1 }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: org/tfcheck/setup@v1
      - id: list
        run: tfcheck workflow drift list
        env:
          INPUT_WORKFLOW: ${{ toJSON(inputs) }}
          INPUT_TOKEN: ${{ github.token }}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() && steps.list.outputs.artifacts != '' }}
        with:
          name: ${{ steps.list.outputs.artifacts }}-schedule
          path: ${{ runner.temp }}/tfcheck/out
          overwrite: true

  plan:
    name: plan ${{ matrix.title }}
    needs: list
    if: needs.list.outputs.wave-1 != '[]'
    runs-on: ${{ inputs.runs-on }}
    environment: ${{ matrix.environment }}
    permissions:
      contents: read
      id-token: write # OIDC
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.list.outputs.wave-1 || '[]') }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: org/tfcheck/.github/actions/tools@v1
        with:
          batch: ${{ toJSON(matrix) }}
      - uses: actions/download-artifact@v8
        with:
          pattern: ${{ needs.list.outputs.artifacts }}-schedule
          merge-multiple: true
          path: ${{ runner.temp }}/tfcheck/in
      # The runner signals only a step's first process.
      - name: Plan
        run: exec tfcheck workflow drift run "$BATCH"
        shell: bash
        env:
          BATCH: ${{ matrix.id }}
          INPUT_WORKFLOW: ${{ toJSON(inputs) }}
          INPUT_TOKEN: ${{ github.token }}
          TFCHECK_SECRETS: ${{ secrets.variables }}
      # Plans hold secrets and stay on this runner. Only the redacted report is uploaded.
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: ${{ needs.list.outputs.artifacts }}-batch-${{ matrix.id }}
          path: ${{ runner.temp }}/tfcheck/out
          overwrite: true

  tfcheck:
    needs: [list, plan]
    if: ${{ !cancelled() }}
    runs-on: ${{ inputs.runs-on }}
    permissions:
      contents: read
      issues: write # the issue
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: org/tfcheck/setup@v1
      - uses: actions/download-artifact@v8
        with:
          pattern: ${{ needs.list.outputs.artifacts }}-*
          merge-multiple: true
          path: ${{ runner.temp }}/tfcheck/in
      - if: ${{ !cancelled() }}
        run: tfcheck workflow drift report
        env:
          INPUT_WORKFLOW: ${{ toJSON(inputs) }}
          INPUT_TOKEN: ${{ github.token }}
          INPUT_RESULTS: ${{ toJSON(needs.*.result) }}
