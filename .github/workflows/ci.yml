name: CI
on: [push, pull_request]
permissions:
  contents: read
jobs:
  checks:
    runs-on: ubuntu-latest
    # Debian has Chromium as a plain package. The options let the tests mount a small file system.
    container:
      image: rust:1.95-bookworm
      options: --init --cap-add SYS_ADMIN --security-opt apparmor=unconfined
    steps:
      - uses: actions/checkout@v4
      - run: bash .ci/run
