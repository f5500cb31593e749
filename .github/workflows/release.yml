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
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: scripts/check-release "$GITHUB_REPOSITORY"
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
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          scripts/release-image "ghcr.io/$GITHUB_REPOSITORY" "$ARCHITECTURE"
        env:
          GH_TOKEN: ${{ github.token }}
          ARCHITECTURE: ${{ matrix.architecture }}
      - uses: actions/upload-artifact@v7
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
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: |
          cargo build --release --locked
          scripts/package-binary "target/release/$FILE" "$PLATFORM"
        env:
          FILE: ${{ matrix.file }}
          PLATFORM: ${{ matrix.platform }}
      - uses: actions/upload-artifact@v7
        with:
          name: archive-${{ matrix.platform }}
          path: dist

  sbom:
    needs: test
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: anchore/sbom-action/download-syft@e22c389904149dbc22b58101806040fa8d37a610 # v0.24.0
        with:
          syft-version: v1.44.0
      - run: scripts/sbom
      - uses: actions/upload-artifact@v7
        with:
          name: archive-sbom
          path: dist

  publish:
    needs: [image, binary, sbom]
    runs-on: ubuntu-latest
    permissions:
      contents: write # the tags and the release
      packages: write # the image for both architectures
      id-token: write # signing the attestations
      attestations: write # storing them
      artifact-metadata: write # listing the image among the repository's artifacts
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          pattern: archive-*
          merge-multiple: true
          path: dist
      - id: image
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          scripts/join-images "ghcr.io/$GITHUB_REPOSITORY" >> "$GITHUB_OUTPUT"
        env:
          GH_TOKEN: ${{ github.token }}
      - name: Attest how the archives were built
        uses: actions/attest@v4
        with:
          subject-path: dist/*.tar.gz
      - name: Attest what they are made of
        uses: actions/attest@v4
        with:
          subject-path: dist/*.tar.gz
          sbom-path: dist/sbom.cdx.json
      - name: Attest how the image was built
        uses: actions/attest@v4
        with:
          subject-name: ${{ steps.image.outputs.name }}
          subject-digest: ${{ steps.image.outputs.digest }}
          push-to-registry: true
      - run: |
          gh auth setup-git
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          scripts/release "$IMAGE"
        env:
          GH_TOKEN: ${{ github.token }}
          IMAGE: ${{ steps.image.outputs.name }}@${{ steps.image.outputs.digest }}
