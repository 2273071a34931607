# Cases for the starter policy. Run them with: aegis policy test examples/policy/cases.yaml
identities:
  demo: { role: agent }
  admin: { role: operator }

cases:
  - name: the lenses alone permit dev
    who: demo
    action: deploy
    resource: dev/web
    changes: [{ set: dev/web, document: { version: 1.4.2 } }]
    credential: demo-token
    expect: { outcome: permitted, rule: dev, people: 0 }

  - name: prod waits for one operator
    who: demo
    action: deploy
    resource: prod/web
    expect: { outcome: pending, tier: reviewed, people: 1, approvers: [admin] }

  - name: nobody approves their own request
    who: admin
    action: deploy
    resource: prod/web
    expect: { outcome: pending, approvers: [] }

  - name: a rule hands out only the credentials that it names
    who: demo
    action: deploy
    resource: dev/web
    credential: root-password
    expect: { outcome: denied, reason: does not allow the credential }

  - name: an agent cannot change the policy
    who: demo
    action: configure
    resource: aegis/policy
    expect: { outcome: denied, reason: no rule lets }

  - name: everything else is denied
    who: admin
    action: deploy
    resource: staging/web
    expect: denied
