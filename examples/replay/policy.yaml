# The policy under which the logged tool calls are replayed. Each call is a
# release whose action is the tool's name and whose resource is cases/CASE_ID.
version: 1

tiers:
  # The policy, limits and risk lenses must all approve. No person is asked.
  automatic:
    lenses: [policy, limits, risk]

# The first rule that matches decides, and a release that matches none is denied.
rules:
  # The one tool that reads personal data.
  - name: no-customer-profiles
    actions: get_customer_profile
    resources: cases/**
    deny: models may not read customer profiles

  # Named one by one, so that a tool which nobody has considered is denied.
  - name: screening
    who: group:models
    actions: [check_sanctions, calculate_risk_score]
    resources: cases/**
    tier: automatic

  # A policy must leave someone able to change it.
  - name: administration
    who: admin
    resources: aegis/**
    tier: automatic
