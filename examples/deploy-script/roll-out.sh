#!/bin/sh
# Stands in for kubectl, Terraform or the like. DEPLOY_TOKEN works only while this runs.
set -eu

# What the target does when it is shown the token:
printf %s "$DEPLOY_TOKEN" | aegis token check >&2
echo "rolled out $2 to $1"
