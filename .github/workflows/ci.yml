name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      # The oldest supported Rust. Lints and the compiler's messages change between releases.
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: bash .ci/run
