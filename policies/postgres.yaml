# yaml-language-server: $schema=../schema/shield-policy.schema.json
apiVersion: fenceline/v1
kind: ShieldPolicy
name: postgres
description: >-
  Resets the other sites' connections to PostgreSQL and PgBouncer. Their replicas still stream.
driver: nftables
mode: unproven
ports: [5432, 6432]
