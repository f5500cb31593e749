#!/usr/bin/env bash
# Downloads this release's binary for the runner, checks it, and puts it on the PATH of later steps.
# The release's commit holds SHA256SUMS beside this file, so the download is trusted no more than that commit is.
set -euo pipefail
sums=$(cd "$(dirname "$0")" && pwd)/SHA256SUMS

fail() {
  echo "::error title=tfcheck::$1"
  echo "verdict=error" >>"$GITHUB_OUTPUT"
  exit 2
}

checksum() {
  if command -v sha256sum >/dev/null; then sha256sum <"$1"; else shasum -a 256 <"$1"; fi | cut -d ' ' -f 1
}

case $RUNNER_OS-$RUNNER_ARCH in
Linux-X64) platform=linux-amd64 ;;
Linux-ARM64) platform=linux-arm64 ;;
macOS-X64) platform=macos-amd64 ;;
macOS-ARM64) platform=macos-arm64 ;;
Windows-X64 | Windows-ARM64) platform=windows-amd64 ;;
*) fail "there is no binary for $RUNNER_OS on $RUNNER_ARCH" ;;
esac

[[ -f $sums ]] || fail "this commit is not a release, so it has no binary; use org/tfcheck/native@v1"
read -r expected archive < <(tr -d '\r' <"$sums" | grep -- "-$platform\.tar\.gz$") ||
  fail "this release has no binary for $platform"
version=${archive#tfcheck-}
version=${version%"-$platform.tar.gz"}
url=${TFCHECK_RELEASES:-https://github.com/org/tfcheck/releases/download}/v$version/$archive

folder=$RUNNER_TEMP/tfcheck-$version
mkdir -p "$folder/bin"
cd "$folder"
# An earlier step of this job may have downloaded it.
if [[ ! -f $archive || $(checksum "$archive") != "$expected" ]]; then
  command -v curl >/dev/null || fail "the runner has no curl, which downloads tfcheck"
  curl --fail --location --silent --show-error --retry 3 --connect-timeout 20 --max-time 300 --output "$archive" "$url" ||
    fail "cannot download $archive; on a runner that cannot reach github.com, set TFCHECK_RELEASES to a mirror"
  [[ $(checksum "$archive") == "$expected" ]] || fail "$archive does not have the checksum that this release pins"
fi
tar -xzf "$archive" -C bin
echo "$folder/bin" >>"$GITHUB_PATH"
echo "binary=$folder/bin/tfcheck" >>"$GITHUB_OUTPUT"
