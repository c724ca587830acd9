#!/bin/sh
# Fetches moorage from the cluster's state store, and has it make this machine a node.
set -eu
