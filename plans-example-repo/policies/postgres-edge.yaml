# yaml-language-server: $schema=../../schema/shield-policy.schema.json
apiVersion: fenceline/v1
kind: ShieldPolicy
name: postgres-edge
description: Keeps an unfenced site's clients away from PostgreSQL and its connection pooler.
driver: exec
with:
  command: edge-shield # your program, in each site node's --exec-dir
mode: unproven # up only while another site is not proven fenced
ports: [5432, 6432]
