# The three registries must trust this workflow as a publisher. No token is stored.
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
        # An older Linux makes a program that runs on more systems.
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-15-intel, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - name: Compare the tag with the version
        shell: bash
        run: grep -q "^version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: cargo xtask dist
      - name: Keep one copy of the package that every system builds
        if: matrix.os != 'ubuntu-22.04'
        shell: bash
        run: rm "target/dist/mcpsync-${GITHUB_REF_NAME#v}".tgz*
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: target/dist
  publish:
    needs: [test, build]
    runs-on: ubuntu-latest
    environment: release
    permissions:
      contents: write
      id-token: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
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
          gh release create "$GITHUB_REF_NAME" --notes-file ../../CHANGELOG.md ./*
          mkdir ../wheels
          cp ./*.whl ../wheels
      - uses: pypa/gh-action-pypi-publish@release/v1
        with:
          packages-dir: target/wheels
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - name: Publish to npm, the main package last
        working-directory: target/dist
        run: |
          for package in ./mcpsync-[a-z]*.tgz ./mcpsync-[0-9]*.tgz; do
            npm publish "$package"
          done
      - uses: rust-lang/crates-io-auth-action@v1
        id: crates
      - run: cargo publish --locked --workspace
        env:
          CARGO_REGISTRY_TOKEN: ${{ steps.crates.outputs.token }}
