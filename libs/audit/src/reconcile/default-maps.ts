import type { LogFormat } from './formats.ts';

const HOW_TO = `# Each call in the log has an identity, a verb and an object. In each section the first rule whose
# patterns all match decides. * matches any text, "/" too. In a result, $1 is what the first * matched
# and $0 is the whole value. Where no rule matches, the value is kept as it is.
# A section that your own map leaves out keeps what stands here.`;

const TOLERANCE = `# How far the log's clock may be from the cell's.
tolerance: 5s`;

const VAULT = `# How a Vault audit log maps to releases.
${HOW_TO}
#
# identity  the token's display name, such as userpass-deployer; approle-ROLE; or (anonymous)
# verb      the operation: read, list, create, update, patch, delete
# object    the path, after its namespace if it has one

${TOLERANCE}

fields:
  # Vault logs this header once told to: vault write sys/config/auditing/request-headers/x-aegis-release hmac=false
  release: request.headers.x-aegis-release

# Reading a secret is an action, so only reads that give none away are left out.
ignore:
  - name: listings
    verb: [list, help]
  - name: reads of settings
    verb: read
    object: [sys/*, auth/*, secret/metadata/*]
    unless: { object: [sys/raw*, sys/storage/*] }
  - name: logins
    identity: (anonymous)
    object: auth/*
  - name: a new audit device's test entry
    identity: (anonymous)
    object: sys/audit/test
  - name: a token's care of itself
    object: [auth/token/lookup-self, auth/token/renew-self, auth/token/revoke-self, sys/capabilities-self]

agents:
  # - { identity: [userpass-*, approle-*], agent: $1 }

actions:
  - { verb: [create, update, patch], action: write }

resources:
  # - { object: secret/data/prod/*, resource: prod/secrets/$1 }
  - { object: '*', resource: vault/$1 }

# The permits that this log should show an action for, as resource patterns of a policy.
scope: [vault/**]
`;

const KUBERNETES = `# How a Kubernetes audit log maps to releases.
${HOW_TO}
#
# identity  the user who authenticated, even where it impersonates another
# verb      get, list, watch, create, update, patch, delete, deletecollection; or dry-run
# object    NAMESPACE/RESOURCE.GROUP/NAME/SUBRESOURCE, such as prod/deployments.apps/web/scale.
#           _cluster stands for no namespace, and _url/PATH for what is no resource.
# A call names its release with aegis-release/ID in its User-Agent.

${TOLERANCE}

ignore:
  - name: the control plane
    identity:
      - system:apiserver
      - system:kube-controller-manager
      - system:kube-scheduler
      - system:kube-proxy
      - system:node:*
      - system:serviceaccount:kube-system:*
  - name: reads
    verb: [get, list, watch, head]
    # A get can fetch a secret, or open a shell over a WebSocket.
    unless:
      object: ['*/secrets', '*/secrets/*', '*/exec', '*/attach', '*/portforward', '*/proxy']
  - name: dry runs
    verb: dry-run
  - name: questions about one's own rights
    object: [_cluster/selfsubject*reviews.authorization.k8s.io, _cluster/selfsubjectreviews.authentication.k8s.io]

agents:
  # Name the namespace, or a namesake in any other could use this agent's permits.
  # - { identity: 'system:serviceaccount:agents:*', agent: $1 }

actions:
  # - { verb: [create, update, patch], object: '*/deployments.apps/*', action: deploy }

resources:
  # - { object: '*/deployments.apps/*', resource: $1/$2 }
  - { object: '*', resource: kubernetes/$1 }

# The permits that this log should show an action for, as resource patterns of a policy.
scope: [kubernetes/**]
`;

const JSONL = `# How a log of one JSON object a line maps to releases.
${HOW_TO}

${TOLERANCE}

# Where each value is. A dot goes into an object. Of several places, the first that is filled counts.
fields:
  time: [timestamp, time]
  identity: agent
  verb: action
  object: resource
  # An entry may lack these.
  release: release
  call: call_id # entries with the same call, identity, verb and object count once
  status: status

# The statuses of a call that had no effect.
failed: [failed, denied]

ignore:
  # - { name: reads, verb: [get, list] }

agents:
  # - { identity: '*@example.com', agent: $1 }

actions:
  # - { verb: [create, update], action: deploy }

resources:
  # - { object: services/*, resource: prod/$1 }

# The permits that this log should show an action for, as resource patterns of a policy.
scope: ['**']
`;

export const DEFAULT_MAPS: Record<LogFormat, string> = {
  vault: VAULT,
  kubernetes: KUBERNETES,
  jsonl: JSONL,
};
