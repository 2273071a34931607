/** The policy of a new cell. A line that starts with `#>` is an example to switch on. */
export const STARTER_POLICY = `# The policy of this cell: who may do what, and who has to agree first.
#
# An agent asks to do an action on a resource, such as "deploy" on "dev/web".
# That request is a release. The first rule that matches it either denies it or
# names a tier, and the tier says whose approval it needs.
#
# Lines marked #> are examples. Delete the "#> " to switch one on.
version: 1

tiers:
  # No person is asked. Three automatic checks, called lenses, must approve:
  # policy (the rules below), limits (budgets and hours) and risk (is it unusual?).
  automatic:
    lenses: [policy, limits, risk]
    # Ask a person as well when the risk lens finds a release unusual
    # (or write "deliberated", to ask the swarm first):
    #> escalate: reviewed

  # The same lenses, and one operator other than the requester, who answers
  # with "aegis approve ID" or "aegis reject ID".
  reviewed:
    lenses: [policy, limits, risk]
    people: 1
    expires: 1h # how long the release waits for that answer

  # The swarm's models deliberate as well. If they do not agree that the release
  # is safe, or no model is configured, one operator decides in their place.
  # A lens of your own ("aegis lens add NAME") is listed in the same way.
  deliberated:
    lenses: [policy, limits, risk, swarm]

  # The swarm only recommends: admin approves, modifies or rejects its plan.
  officer:
    people: 1
    approvers: [admin]
    expires: 24h

# Rules are tried from the top. A release that matches none is denied.
# In a resource, * matches within one segment and ** matches any number of them.
rules:
  # "when" chooses the releases that a rule is for; the rest go on to the next rule.
  # "require" refuses a release that fails a check. Both are written in CEL.
  #> - name: large-refunds
  #>   actions: [refund]
  #>   resources: [dev/payments/**]
  #>   when: params.amount > 100
  #>   require:
  #>     - check: has(params.ticket)
  #>       message: a refund over 100 needs a ticket
  #>   tier: reviewed

  # A rule with "observe: true" marks what it refuses, and "aegis mcp" lets that through.

  # With no "who" and no "actions", a rule is for everyone and every action.
  - name: dev
    resources: [dev/**]
    credentials: [demo-token] # what a release may ask custody for
    tier: automatic

  - name: prod
    resources: [prod/**]
    credentials: [demo-token]
    tier: reviewed

  # The swarm's plans for incidents ("aegis assess FILE").
  - name: plans
    who: [swarm]
    resources: [incidents/**]
    tier: officer

  # The cell's own configuration: this policy, agents, operators, auditors, lenses
  # and credentials. Rolling back and erasing attachments come under it too.
  # Only a pattern that starts with "aegis" reaches it; ** alone does not.
  - name: administration
    who: [admin]
    resources: [aegis/**]
    tier: automatic

# Every limit that matches a release applies to it, whichever rule allowed it.
limits:
  # Refund at most 500 to one customer in any 24 hours:
  #> - name: refunds-per-customer
  #>   actions: [refund]
  #>   resources: [dev/payments/**]
  #>   per: params.customer
  #>   sum: params.amount
  #>   max: 500
  #>   window: 24h

  # Change production only in office hours:
  #> - name: office-hours
  #>   resources: [prod/**]
  #>   during:
  #>     days: [mon, tue, wed, thu, fri]
  #>     from: '09:00'
  #>     to: '17:00'
  #>     zone: Europe/Berlin
`;
