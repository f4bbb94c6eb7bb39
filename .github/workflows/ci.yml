name: CI
on: [push, pull_request]
permissions:
  contents: read
jobs:
  checks:
    runs-on: ubuntu-latest
    # Debian has Chromium as a plain package. The options let the tests make namespaces and mounts.
    container:
      image: rust:1.95-bookworm
      options: --init --privileged
    steps:
      - uses: actions/checkout@v7
      - run: bash .ci/run
  macos:
    runs-on: macos-latest
    steps:
      - uses: actions/checkout@v7
      - run: cargo test --locked --no-fail-fast
      - run: make && cargo run --locked -- run ./matchstick && cargo run --locked -- run ./card_game
