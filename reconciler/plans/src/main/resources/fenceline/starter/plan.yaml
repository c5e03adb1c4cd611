# yaml-language-server: $schema=../schema/availability-plan.schema.json
apiVersion: fenceline/v1
kind: AvailabilityPlan
name: "@PLAN@" # the plan's identity; the file's name does not matter
description: A PostgreSQL primary and its standby.

# Fenceline checks, reports and dry-runs, but changes no device. Write "enforce" once
# `fenceline status @PLAN@` reads every target as you expect.
enforcement: observe

# Where the workload runs now. Once the plan is adopted, changing this moves nothing.
initial_owner: dc1

# Every address here is reserved for documentation: replace them all.
sites:
  dc1: # its node is `fenceline serve --node dc1`, on the database's host
    networks: [192.0.2.0/25] # what dc2's shield rejects while dc1 is not proven fenced
    replicas: [192.0.2.11] # what that shield must still let through
    probe: {tcp: "192.0.2.11:5432"}
    targets:
      # The first way to fence the site: restart the database as a standby.
      # `fenceline drivers` lists the other drivers, and `fenceline drivers postgres` the settings.
      - name: db
        driver: postgres
        with: {data_dir: /srv/@PLAN@, host: 192.0.2.11, port: 5432}
      # If that fails: power the host off through its BMC.
      - name: host
        driver: redfish
        with:
          url: https://192.0.2.201
          username: fence
          password: {secret: dc1-bmc} # the file dc1-bmc in the leader's --secrets-dir
      # Keeps the other site's clients out while this one owns the plan.
      - {name: edge, role: shield, policy: builtin/postgres}
  dc2:
    networks: [198.51.100.0/25]
    replicas: [198.51.100.11]
    probe: {tcp: "198.51.100.11:5432"}
    targets:
      - name: db
        driver: postgres
        with: {data_dir: /srv/@PLAN@, host: 198.51.100.11, port: 5432}
      - name: host
        driver: redfish
        with:
          url: https://198.51.100.201
          username: fence
          password: {secret: dc2-bmc}
      - {name: edge, role: shield, policy: builtin/postgres}

replication:
  # Once the plan is enforced, each commit waits for the standby, so a failover loses nothing.
  # If the standby is lost, commits go on without it. "strict" would wait, and "manual" sets nothing.
  mode: sync

fencing:
  on_drift: demote # a second writer is restarted as a standby, and never powered off

failover:
  automatic: false # only an operator, or a move, starts one

# To move the database, commit this with the generation that `fenceline status @PLAN@` shows:
# move: {to: dc2, from_generation: 1}
