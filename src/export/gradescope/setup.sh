#!/usr/bin/env bash
# Runs once, when the image is built. Add any other package that the assignment needs.
set -euo pipefail

export DEBIAN_FRONTEND=noninteractive
apt-get update
apt-get install --yes --no-install-recommends PACKAGES
