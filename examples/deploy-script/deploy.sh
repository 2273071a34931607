#!/bin/sh
# Usage: deploy.sh RESOURCE VERSION
# Rolls a version out once, under a lease, after whatever approval the policy asks for.
set -eu

case ${2:?usage: deploy.sh RESOURCE VERSION} in *[!A-Za-z0-9._-]*)
  echo "a version is letters, digits and . _ -" >&2
  exit 2
esac

# The key makes a second run of the same job stop with 125 instead of deploying again.
exec aegis exec deploy "$1" --set "{\"version\":\"$2\"}" --key "deploy $1 $2 ${JOB_ID:-}" \
  --credential demo-token --env DEPLOY_TOKEN --wait 900 \
  -- sh "$(dirname "$0")/roll-out.sh" "$1" "$2"
