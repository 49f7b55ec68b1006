name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    name: ${{ matrix.command }}
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    # The scripts use Debian 12's packages, and install them as root.
    container:
      image: python:3.11-bookworm
      # The thread sanitizer needs address randomisation off, which Docker's filter forbids.
      options: --init --security-opt seccomp=unconfined
    strategy:
      fail-fast: false
      matrix:
        include:
          - command: .ci/run
          - command: make test-old-linux
          - command: make test-aarch64
            packages: g++-aarch64-linux-gnu qemu-user
          - command: make test-windows
            packages: g++-mingw-w64-x86-64-posix wine wine64
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      # The container's user does not own the checkout, which `make test-installs` clones.
      - name: Let git read the checkout
        run: |
          git config --global --add safe.directory "$PWD"
          git config --global --add safe.directory "$PWD/.git"
      - name: Install Debian's packages
        if: matrix.packages
        run: |
          apt-get update -qq
          apt-get install -qq --no-install-recommends ${{ matrix.packages }}
      - run: ${{ matrix.command }}
