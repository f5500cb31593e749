# A reusable workflow; docs/workflows.md shows how to call it. What it decides is in src/github/workflow/. It names
# org/tfcheck in full, since a relative path would lead into the caller's checkout.
name: Apply what was reviewed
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
      reviewed:
        description: With require, a plan that differs from the reviewed one is not applied. With warn, it is.
        type: string
        default: require
    secrets:
      variables:
        description: Environment variables for the engine, one NAME=VALUE a line.
permissions: {}

# There is no concurrency group, since GitHub drops a run that waits in one, and with it the stacks that only its merge
# affects. Jobs wait for the state's lock, and the engine refuses a plan whose state has changed since. A run that comes
# after that of a later commit is stopped by a comparison with that commit's review.

jobs:
  list:
    runs-on: ${{ inputs.runs-on }}
    permissions:
      contents: read
      pull-requests: read
    outputs:
      artifacts: ${{ steps.list.outputs.artifacts }}
      wave-1: ${{ steps.list.outputs.wave-1 }}
      wave-2: ${{ steps.list.outputs.wave-2 }}
      wave-3: ${{ steps.list.outputs.wave-3 }}
      wave-4: ${{ steps.list.outputs.wave-4 }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: org/tfcheck/setup@v1
      - id: list
        run: tfcheck workflow apply list
        env:
          INPUT_WORKFLOW: ${{ toJSON(inputs) }}
          INPUT_TOKEN: ${{ github.token }}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() && steps.list.outputs.artifacts != '' }}
        with:
          name: ${{ steps.list.outputs.artifacts }}-schedule
          path: ${{ runner.temp }}/tfcheck/out
          overwrite: true

  apply:
    name: apply ${{ matrix.title }}
    needs: list
    if: needs.list.outputs.wave-1 != '[]'
    runs-on: ${{ inputs.runs-on }}
    environment: ${{ matrix.environment }}
    permissions: &permissions
      contents: read
      pull-requests: read
      id-token: write # OIDC
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.list.outputs.wave-1 || '[]') }}
    steps: &steps
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: org/tfcheck/.github/actions/tools@v1
        with:
          batch: ${{ toJSON(matrix) }}
      - uses: actions/download-artifact@v8
        with:
          pattern: ${{ needs.list.outputs.artifacts }}-*
          merge-multiple: true
          path: ${{ runner.temp }}/tfcheck/in
      # The runner signals only a step's first process.
      - name: Apply
        run: exec tfcheck workflow apply run "$BATCH"
        shell: bash
        env:
          BATCH: ${{ matrix.id }}
          INPUT_WORKFLOW: ${{ toJSON(inputs) }}
          INPUT_TOKEN: ${{ github.token }}
          TFCHECK_SECRETS: ${{ secrets.variables }}
      - name: Wait for the engines to save and unlock
        if: always()
        run: tfcheck workflow apply wait
        env:
          INPUT_WORKFLOW: ${{ toJSON(inputs) }}
      # Plans hold secrets and stay on this runner. Only the redacted report is uploaded.
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: ${{ needs.list.outputs.artifacts }}-batch-${{ matrix.id }}
          path: ${{ runner.temp }}/tfcheck/out
          overwrite: true

  # A stack follows in a later wave if one that it comes after has another GitHub environment or engine. A wave starts
  # even after a failure, since that holds up only the stacks that come after the failed one.
  apply-2:
    name: apply ${{ matrix.title }}
    needs: [list, apply]
    if: ${{ !cancelled() && needs.list.result == 'success' && needs.list.outputs.wave-2 != '[]' }}
    runs-on: ${{ inputs.runs-on }}
    environment: ${{ matrix.environment }}
    permissions: *permissions
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.list.outputs.wave-2 || '[]') }}
    steps: *steps

  apply-3:
    name: apply ${{ matrix.title }}
    needs: [list, apply, apply-2]
    if: ${{ !cancelled() && needs.list.result == 'success' && needs.list.outputs.wave-3 != '[]' }}
    runs-on: ${{ inputs.runs-on }}
    environment: ${{ matrix.environment }}
    permissions: *permissions
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.list.outputs.wave-3 || '[]') }}
    steps: *steps

  apply-4:
    name: apply ${{ matrix.title }}
    needs: [list, apply, apply-2, apply-3]
    if: ${{ !cancelled() && needs.list.result == 'success' && needs.list.outputs.wave-4 != '[]' }}
    runs-on: ${{ inputs.runs-on }}
    environment: ${{ matrix.environment }}
    permissions: *permissions
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.list.outputs.wave-4 || '[]') }}
    steps: *steps

  tfcheck:
    needs: [list, apply, apply-2, apply-3, apply-4]
    if: always() && needs.list.outputs.wave-1 != '[]'
    runs-on: ${{ inputs.runs-on }}
    permissions:
      contents: read
      pull-requests: write # the comments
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
      - if: always()
        run: tfcheck workflow apply report
        env:
          INPUT_WORKFLOW: ${{ toJSON(inputs) }}
          INPUT_TOKEN: ${{ github.token }}
          INPUT_RESULTS: ${{ toJSON(needs.*.result) }}
