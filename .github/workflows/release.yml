# A tag such as v0.1.0 publishes a release. Started by hand, this only builds the archives.
name: Release

on:
  push:
    tags: ["v[0-9]*"]
  workflow_dispatch:

permissions: {}

jobs:
  archive:
    strategy:
      matrix:
        # Each is built where it can run, since `dist` tries what it has packed. Clusters' machines
        # boot from the Linux builds, so those are linked on Debian 12, whose glibc is old enough.
        include:
          - target: x86_64-unknown-linux-gnu
            runner: ubuntu-24.04
            container: rust:1.95-bookworm
          - target: aarch64-unknown-linux-gnu
            runner: ubuntu-24.04-arm
            container: rust:1.95-bookworm
          - target: x86_64-apple-darwin
            runner: macos-15-intel
          - target: aarch64-apple-darwin
            runner: macos-15
    name: ${{ matrix.target }}
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 120
    permissions:
      contents: read
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Install Rust
        if: runner.os == 'macOS'
        run: |
          rustup toolchain install 1.95 --profile minimal
          rustup default 1.95
      # Ubuntu 22.04, the oldest image that the archives are said to suit, has glibc 2.35.
      - run: cargo xtask dist --target "$TARGET" --max-glibc 2.35
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.target }}
          path: target/dist/
          if-no-files-found: error

  # The only job that may write. It checks out nothing, and runs no code of the repository.
  publish:
    if: github.event_name == 'push'
    needs: archive
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    env:
      TAG: ${{ github.ref_name }}
    steps:
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
      - name: Check that the archives are whole, and of the tag's version
        run: sha256sum --check moorage-"${TAG#v}"-{x86_64,aarch64}-{unknown-linux-gnu,apple-darwin}.tar.gz.sha256
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$TAG" --verify-tag --generate-notes moorage-*
