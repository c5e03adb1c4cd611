# yaml-language-server: $schema=../../../schema/plan-template.schema.json
apiVersion: fenceline/v1
kind: PlanTemplate
name: shop-postgres
description: A PostgreSQL pair on the shop's two hosts. Each plan adds its directory and port.
labels: {team: shop}
initial_owner: dc1

sites:
  dc1:
    node: shop1
    probe: {postgres: {host: 192.0.2.13, user: probe, password: {secret: shop-probe}}}
    targets:
      - {name: db, driver: postgres, with: {host: 192.0.2.13}}
      - {name: host, device: shop1-bmc}
  dc2:
    node: shop2
    probe: {postgres: {host: 198.51.100.13, user: probe, password: {secret: shop-probe}}}
    targets:
      - {name: db, driver: postgres, with: {host: 198.51.100.13}}
      - {name: host, device: shop2-bmc}

# For all or for none: one manual plan would keep a dead host from being powered off for the rest.
failover: {automatic: true}
