name: Release

# A tag such as v0.1.0 publishes a release. Started by hand on a branch, it only builds the files.
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  package:
    strategy:
      matrix:
        # The oldest supported Linux, since a program needs the glibc that it was linked with.
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - name: Install Rust
        run: rustup toolchain install 1.95.0 --profile minimal && rustup default 1.95.0
      - run: scripts/package
        env:
          BATON_MAINTAINER: ${{ github.repository_owner }} <${{ github.repository_owner }}@users.noreply.github.com>
      - name: Install the archive, compare its version with the tag, and uninstall it
        run: |
          scripts/install.sh --from target/package --prefix "$RUNNER_TEMP/baton"
          version=$("$RUNNER_TEMP/baton/bin/lk" --version)
          if [[ $GITHUB_REF_TYPE == tag && $GITHUB_REF_NAME != "v${version##* }" ]]; then
            echo "::error::the tag is $GITHUB_REF_NAME, but Cargo.toml has ${version##* }"
            exit 1
          fi
          "$RUNNER_TEMP/baton/bin/lk" uninstall --yes
          test ! -e "$RUNNER_TEMP/baton/bin/lk"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: target/package/baton*
          if-no-files-found: error

  publish:
    if: github.ref_type == 'tag'
    needs: package
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: release
          merge-multiple: true
      - name: Add the install script, with this release's address, and the checksums
        working-directory: release
        run: |
          url=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME
          sed "s|^RELEASE_URL=''$|RELEASE_URL='$url'|" ../scripts/install.sh >install.sh
          grep --quiet --fixed-strings "$url" install.sh
          sha256sum baton* install.sh >SHA256SUMS
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          options=(--verify-tag --generate-notes)
          [[ $GITHUB_REF_NAME != *-* ]] || options+=(--prerelease)
          gh release create "$GITHUB_REF_NAME" "${options[@]}" release/*
