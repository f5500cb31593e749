# A reusable workflow; docs/workflows.md shows how to call it. It names org/tfcheck@v1 in full, since a relative
# path would lead into the caller's checkout.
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
# after that of a later commit is stopped by a comparison with the newest commit's plan.

jobs:
  list:
    runs-on: ${{ inputs.runs-on }}
    permissions:
      contents: read
      pull-requests: read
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
          call: apply ${{ toJSON(inputs) }}

  apply:
    name: apply ${{ matrix.title }}
    needs: list
    if: needs.list.outputs.names != '[]'
    runs-on: ${{ inputs.runs-on }}
    environment: ${{ inputs.environment }}
    permissions:
      contents: read
      pull-requests: read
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
          lock: true
      # The plan holds secrets and stays on this runner. Only the masked report is uploaded.
      - uses: org/tfcheck@v1
        id: tfcheck
        if: ${{ !cancelled() && steps.plan.outputs.plans != '' }}
        with:
          directory: ${{ inputs.directory }}
          name: batch ${{ matrix.id }}
          arguments: ${{ inputs.init-args }} ${{ inputs.plan-args }}
          plan: ${{ steps.plan.outputs.plans }}
          expect: ${{ steps.plan.outputs.names }}
          comment: never
          reviewed: ${{ inputs.reviewed || 'require' }}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() && steps.tfcheck.outputs.report != '' }}
        with:
          name: ${{ needs.list.outputs.artifacts }}-plan-${{ matrix.id }}
          path: ${{ steps.tfcheck.outputs.report }}
          overwrite: true
      - uses: actions/checkout@v7
        name: Check out the newest commit
        id: newest
        if: steps.tfcheck.outputs.has-changes != 'false'
        with:
          ref: ${{ github.ref }}
          path: .tfcheck-newest
          persist-credentials: false
      - name: Plan the newest commit
        id: plan-newest
        if: steps.newest.outcome == 'success' && steps.newest.outputs.commit != github.sha
        run: bash "$SCRIPTS/plan-newest.sh"
        env:
          SCRIPTS: ${{ steps.plan.outputs.scripts }}
          NEWEST: ${{ github.workspace }}/.tfcheck-newest/${{ inputs.directory }}
      - uses: org/tfcheck@v1
        name: Read the newest commit's plans
        id: read-newest
        if: steps.plan-newest.outcome == 'success'
        with:
          directory: ${{ inputs.directory }}
          name: newest batch ${{ matrix.id }}
          title: The newest commit, for comparison only
          plan: ${{ steps.plan.outputs.newest-plans }}
          comment: never
          fail-on: never
      - name: Refuse to undo a later commit
        if: steps.plan-newest.outcome == 'success'
        run: bash "$SCRIPTS/refuse-stale.sh"
        env:
          SCRIPTS: ${{ steps.plan.outputs.scripts }}
          OWN_REPORT: ${{ steps.tfcheck.outputs.report }}
          NEWEST_REPORT: ${{ steps.read-newest.outputs.report }}
      # A stack at the top of the repository may pack its whole folder during the apply.
      - name: Remove the newest commit
        run: rm -rf .tfcheck-newest
      # The last job learns from this which applies began, even if this runner is lost. A refused plan is no failed apply.
      - name: Record the start
        uses: actions/upload-artifact@v7
        with:
          name: ${{ needs.list.outputs.artifacts }}-started-${{ matrix.id }}
          path: ${{ steps.plan.outputs.names-file }}
          overwrite: true
      - name: Apply
        id: apply
        run: bash "$SCRIPTS/apply.sh"
        env:
          SCRIPTS: ${{ steps.plan.outputs.scripts }}
      - uses: org/tfcheck@v1
        id: applied
        if: always() && steps.apply.outcome != 'skipped'
        with:
          directory: ${{ inputs.directory }}
          name: applied batch ${{ matrix.id }}
          applied: ${{ steps.plan.outputs.logs }}
          plan: ${{ steps.plan.outputs.plans }}
          expect: ${{ steps.plan.outputs.names }}
          comment: never
          fail-on: never
      - uses: actions/upload-artifact@v7
        if: always() && steps.applied.outputs.report != ''
        with:
          name: ${{ needs.list.outputs.artifacts }}-apply-${{ matrix.id }}
          path: ${{ steps.applied.outputs.report }}
          overwrite: true

  tfcheck:
    needs: [list, apply]
    if: always() && needs.list.outputs.names != '[]'
    runs-on: ${{ inputs.runs-on }}
    permissions:
      contents: read
      pull-requests: write # the comments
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
      - uses: actions/download-artifact@v8
        with:
          pattern: ${{ needs.list.outputs.artifacts }}-apply-*
          merge-multiple: true
          path: ${{ inputs.directory }}/.tfcheck-${{ github.run_id }}/apply
      - uses: actions/download-artifact@v8
        with:
          pattern: ${{ needs.list.outputs.artifacts }}-started-*
          merge-multiple: true
          path: ${{ inputs.directory }}/.tfcheck-${{ github.run_id }}/started
      - id: started
        shell: bash
        run: |
          shopt -s nullglob
          echo "names=$(cat /dev/null "$FOLDER"/*.json | jq --slurp --compact-output 'add // []')" >> "$GITHUB_OUTPUT"
        env:
          FOLDER: ${{ inputs.directory }}/.tfcheck-${{ github.run_id }}/started
      - uses: org/tfcheck@v1
        name: Show what differs from the review
        if: always()
        with:
          directory: ${{ inputs.directory }}
          name: ${{ github.workflow }} ${{ env.SCOPE }}
          arguments: ${{ inputs.init-args }} ${{ inputs.plan-args }}
          title: tfcheck ${{ env.SCOPE }}
          expect: ${{ needs.list.outputs.names }}
          plan: .tfcheck-${{ github.run_id }}/plan/*.json
          reviewed: ${{ inputs.reviewed || 'require' }}
      - uses: org/tfcheck@v1
        name: Report the apply
        if: always() && steps.started.outputs.names != '[]'
        with:
          directory: ${{ inputs.directory }}
          name: ${{ github.workflow }} ${{ env.SCOPE }}
          arguments: ${{ inputs.init-args }} ${{ inputs.plan-args }}
          title: tfcheck ${{ env.SCOPE }}
          expect: ${{ steps.started.outputs.names }}
          applied: .tfcheck-${{ github.run_id }}/apply/*.json
