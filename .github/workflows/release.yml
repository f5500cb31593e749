name: Release
on: workflow_dispatch
permissions: {}
concurrency: release
defaults:
  run:
    shell: bash
jobs:
  test:
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: .ci/run

  image:
    needs: test
    strategy:
      matrix:
        include:
          - {runner: ubuntu-24.04, architecture: amd64}
          - {runner: ubuntu-24.04-arm, architecture: arm64}
    runs-on: ${{ matrix.runner }}
    permissions:
      contents: read
      packages: write # the image
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          scripts/release-image "ghcr.io/$GITHUB_REPOSITORY" "$ARCHITECTURE"
        env:
          GH_TOKEN: ${{ github.token }}
          ARCHITECTURE: ${{ matrix.architecture }}
      - uses: actions/upload-artifact@v4
        with:
          name: archive-linux-${{ matrix.architecture }}
          path: dist

  binary:
    needs: test
    strategy:
      matrix:
        include:
          - {runner: macos-15, platform: macos-arm64, file: tfcheck}
          - {runner: macos-15-intel, platform: macos-amd64, file: tfcheck}
          - {runner: windows-2025, platform: windows-amd64, file: tfcheck.exe}
    runs-on: ${{ matrix.runner }}
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: |
          cargo build --release --locked
          scripts/package-binary "target/release/$FILE" "$PLATFORM"
        env:
          FILE: ${{ matrix.file }}
          PLATFORM: ${{ matrix.platform }}
      - uses: actions/upload-artifact@v4
        with:
          name: archive-${{ matrix.platform }}
          path: dist

  publish:
    needs: [image, binary]
    runs-on: ubuntu-latest
    permissions:
      contents: write # the tags and the release
      packages: write # the image for both architectures
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          pattern: archive-*
          merge-multiple: true
          path: dist
      - run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          gh auth setup-git
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          scripts/release "ghcr.io/$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
