name: Example
on:
  pull_request:
    types: [opened, synchronize, reopened, edited, labeled, unlabeled]
permissions: {}
jobs:
  tfcheck:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write # the comment
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./
        with:
          directory: examples
          title: tfcheck on the example
