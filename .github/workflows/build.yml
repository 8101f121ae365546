# Tests every change, and builds what is shipped. Only the page is published from here.
name: Build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: default, command: .ci/run }
          - { name: install, command: .ci/run install }
          # Only these engines check for overflow, which 32-bit sizes meet sooner.
          - { name: overflow, command: QUICK_WASM=1 .ci/run js }
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: Swatinem/rust-cache@v2
        with: { key: "${{ matrix.name }}" }
      - name: Install the tools that tests compare with
        run: sudo apt-get update && sudo apt-get install --yes kcat tshark
      - uses: actions/setup-java@v4
        with: { distribution: temurin, java-version: "17" }
      - run: ${{ matrix.command }}

  binary:
    if: github.event_name == 'push'
    strategy:
      matrix:
        include:
          # Static, to copy onto a broker.
          - { os: ubuntu-latest, target: x86_64-unknown-linux-musl }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install --yes musl-tools
      - run: rustup target add ${{ matrix.target }}
      - run: cargo run --locked --release --target ${{ matrix.target }} -- samples/events.log
      - uses: actions/upload-artifact@v4
        with:
          name: recordscope-${{ matrix.target }}
          path: |
            target/${{ matrix.target }}/release/recordscope
            target/${{ matrix.target }}/release/recordscope.exe

  wheel:
    if: github.event_name == 'push'
    strategy:
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: { python-version: "3.10" }
      - uses: PyO3/maturin-action@v1
        with: { args: --locked --release --out wheels, manylinux: "2_28" }
      - run: pip install --no-index --find-links wheels recordscope
      - run: recordscope samples/events.log
      - if: matrix.os == 'ubuntu-latest'
        uses: PyO3/maturin-action@v1
        with: { command: sdist, args: --out wheels }
      - uses: actions/upload-artifact@v4
        with: { name: "wheel-${{ matrix.os }}", path: wheels }

  page:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: cargo xtask dist
      - uses: actions/upload-artifact@v4
        with: { name: offline-page-and-npm-package, path: "dist/recordscope*" }
      - uses: actions/upload-pages-artifact@v3
        with: { path: dist/site }

  publish-page:
    if: github.ref == 'refs/heads/main'
    needs: [test, page]
    runs-on: ubuntu-latest
    permissions: { pages: write, id-token: write }
    environment: github-pages
    steps:
      - uses: actions/deploy-pages@v4
