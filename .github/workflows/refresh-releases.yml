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
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: |
          gh auth setup-git
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          scripts/refresh-releases
          scripts/propose-releases
        env:
          GH_TOKEN: ${{ github.token }}
