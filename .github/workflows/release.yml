# The three registries must trust this workflow as a publisher. No token is stored.
# Each job skips what is already published, so a failed run can be started again.
name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  test:
    uses: ./.github/workflows/test.yml
  build:
    strategy:
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - name: Compare the tag with the version, and require the address that npm checks
        shell: bash
        run: grep -q "^version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml && grep -q '^repository = ' Cargo.toml
      - name: Install musl, for a static program
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update && sudo apt-get install -y musl-tools
          rustup target add "$(uname -m)-unknown-linux-musl"
      - run: cargo xtask dist
      - name: Keep one copy of the package that every system builds
        if: matrix.os != 'ubuntu-24.04'
        shell: bash
        run: rm "target/dist/mcpsync-${GITHUB_REF_NAME#v}".tgz*
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.os }}
          path: target/dist
          overwrite: true
  github:
    needs: [test, build]
    runs-on: ubuntu-latest
    environment: release
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v7
        with:
          path: target/dist
          merge-multiple: true
      - name: Release the files with their checksums
        working-directory: target/dist
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          cat ./*.sha256 > SHA256SUMS
          rm ./*.sha256
          sha256sum --check SHA256SUMS
          gh release view "$GITHUB_REF_NAME" || gh release create "$GITHUB_REF_NAME" --notes-file ../../CHANGELOG.md
          gh release upload "$GITHUB_REF_NAME" --clobber ./*
  pypi:
    needs: [test, build]
    runs-on: ubuntu-latest
    environment: release
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v7
        with:
          path: target/dist
          merge-multiple: true
      - run: mkdir target/wheels && cp target/dist/*.whl target/wheels
      - uses: pypa/gh-action-pypi-publish@release/v1
        with:
          packages-dir: target/wheels
          skip-existing: true
  npm:
    needs: [test, build]
    runs-on: ubuntu-latest
    environment: release
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v7
        with:
          path: target/dist
          merge-multiple: true
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - name: Publish what is missing, the main package last
        working-directory: target/dist
        run: |
          version=${GITHUB_REF_NAME#v}
          for package in mcpsync-[a-z]*.tgz mcpsync-[0-9]*.tgz; do
            published=$(npm view "${package%-"$version".tgz}@$version" version || true)
            [ "$published" = "$version" ] || npm publish "./$package"
          done
  crates:
    needs: [test, build]
    runs-on: ubuntu-latest
    environment: release
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v5
      - uses: rust-lang/crates-io-auth-action@v1
        id: crates
      - name: Publish what is missing
        env:
          CARGO_REGISTRY_TOKEN: ${{ steps.crates.outputs.token }}
        run: |
          missing=()
          for crate in $(cargo metadata --no-deps --format-version 1 | jq -r '.packages[] | select(.publish != []) | .name'); do
            cargo info --registry crates-io "$crate@${GITHUB_REF_NAME#v}" || missing+=(--package "$crate")
          done
          [ ${#missing[@]} = 0 ] || cargo publish --locked "${missing[@]}"
