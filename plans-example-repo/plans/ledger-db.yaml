# yaml-language-server: $schema=../../schema/availability-plan.schema.json
apiVersion: fenceline/v1
kind: AvailabilityPlan
name: ledger-db
description: A PostgreSQL pair that fails over by itself, even from a site that is out of reach.
labels: {team: finance}
initial_owner: dc1

sites:
  dc1:
    node: ledger1
    networks: [192.0.2.0/25]
    replicas: [192.0.2.12]
    # Only a probe that can log in tells a fenced standby from a primary.
    probe: {postgres: {host: 192.0.2.12, user: probe, password: {secret: ledger-probe}}}
    targets:
      - {name: db, driver: postgres, with: {data_dir: /srv/ledger, host: 192.0.2.12}}
      - name: host
        driver: ipmi
        with: &bmc1 {host: ledger1-bmc.example.com, username: fence, password: {secret: ledger1-bmc}}
      # The same BMC powers the host down if its node stops renewing.
      - {name: dog, role: deadman, driver: ipmi, with: {<<: *bmc1, expires_seconds: 30}}
      - {name: edge, role: shield, policy: builtin/postgres}
  dc2:
    node: ledger2
    networks: [198.51.100.0/25]
    replicas: [198.51.100.12]
    probe: {postgres: {host: 198.51.100.12, user: probe, password: {secret: ledger-probe}}}
    targets:
      - {name: db, driver: postgres, with: {data_dir: /srv/ledger, host: 198.51.100.12}}
      - name: host
        driver: ipmi
        with: &bmc2 {host: ledger2-bmc.example.com, username: fence, password: {secret: ledger2-bmc}}
      - {name: dog, role: deadman, driver: ipmi, with: {<<: *bmc2, expires_seconds: 30}}
      - {name: edge, role: shield, policy: builtin/postgres}

fencing:
  # A failover without proof waits (60 + 2 x 30) x 1.05 + 1 = 127 s.
  # The cost: while the witness is down, a broken link between the sites stops the owner.
  self_fence: {enabled: true, after_seconds: 60, backs_failover: true}

# Each commit waits for the standby while there is one, so a failover loses nothing.
replication: {mode: sync}

failover: {automatic: true}
