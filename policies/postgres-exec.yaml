# yaml-language-server: $schema=../schema/shield-policy.schema.json
apiVersion: fenceline/v1
kind: ShieldPolicy
name: postgres-exec
description: >-
  Keeps other sites away from PostgreSQL's port with your own program, named "shield", in the
  node's --exec-dir. Give each target its own with.args where one node shields several plans.
driver: exec
with:
  command: shield
mode: unproven
ports: [5432]
