# A workflow that runs validate on one runner for each release of the matrix in .tfcheck.yml.
name: Validate
on: pull_request
permissions:
  contents: read
jobs:
  versions:
    runs-on: ubuntu-latest
    outputs:
      list: ${{ steps.list.outputs.list }}
    steps:
      - uses: actions/checkout@v7
      - uses: org/tfcheck/setup@v1
      - id: list
        shell: bash
        run: |
          list=$(tfcheck versions list --format json | jq -c .)
          echo "list=$list" >> "$GITHUB_OUTPUT"

  validate:
    needs: versions
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.versions.outputs.list) }}
    steps:
      - uses: actions/checkout@v7
      - uses: hashicorp/setup-terraform@v4
        if: matrix.engine == 'terraform'
        with:
          terraform_version: ${{ matrix.version }}
      - uses: opentofu/setup-opentofu@v2
        if: matrix.engine == 'opentofu'
        with:
          tofu_version: ${{ matrix.version }}
      - run: |
          "$ENGINE" init -backend=false
          "$ENGINE" validate
        env:
          ENGINE: ${{ matrix.engine == 'opentofu' && 'tofu' || 'terraform' }}
