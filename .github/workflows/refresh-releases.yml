name: Refresh the release list
on:
  schedule:
    - cron: "17 6 * * 1"
  workflow_dispatch:
permissions: {}
jobs:
  refresh:
    runs-on: ubuntu-latest
    permissions:
      contents: write # the branch
      pull-requests: write # its pull request
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      # It checks the download against HashiCorp's signature.
      - uses: hashicorp/setup-terraform@dfe3c3f87815947d99a8997f908cb6525fc44e9e # v4.0.1
        with:
          terraform_version: 1.14.9
          terraform_wrapper: false
      # This step runs the providers that it downloads, so it is given no token.
      - name: Record the provider releases that the table lacks
        id: providers
        continue-on-error: true
        run: scripts/record-provider --missing 15
      - run: |
          gh auth setup-git
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          scripts/refresh-releases
          scripts/propose-releases
        env:
          GH_TOKEN: ${{ github.token }}
      # A provider that cannot be recorded must not hold up the engines' releases, nor pass unnoticed.
      - if: steps.providers.outcome == 'failure'
        run: exit 1
