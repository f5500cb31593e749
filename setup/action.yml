name: Set up tfcheck
description: Puts this release's tfcheck on the PATH of later steps, and runs nothing.
runs:
  using: composite
  steps:
    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/../native/install.sh"
