# An auditor's own checks: aegis audit ledger.jsonl --trust trust.json --procedures procedures.yaml
#
# Each is applied to every release that ended. `when` chooses the releases (all, if left out), and
# `require` must then be true. Both are CEL; docs/audit.md lists the variables.
procedures:
  # This holds whatever the cell's own policy said at the time.
  - name: Every prod release had a person other than the requester
    when: outcome == 'permitted' && resource.startsWith('prod/')
    require: approvers.exists(person, person != agent)

  - name: Only operators that we know changed the configuration
    when: outcome == 'permitted' && changed.exists(name, name.startsWith('aegis/'))
    require: agent in ['admin', 'second-operator']

  # A stale approval may no longer fit what it was given for.
  - name: Nothing was permitted more than eight hours after it was asked for
    when: outcome == 'permitted'
    require: ended_at - requested_at <= duration('8h')

  # `reported` and `redeemed` are as they stand at the end of the export.
  - name: Every prod release was reported as done or failed
    when: outcome == 'permitted' && resource.startsWith('prod/')
    require: reported != ''
