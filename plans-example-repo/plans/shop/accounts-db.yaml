# yaml-language-server: $schema=../../../schema/availability-plan.schema.json
apiVersion: fenceline/v1
kind: AvailabilityPlan
name: accounts-db
extends: shop-postgres
labels: {tier: gold}
sites:
  dc1: &instance
    probe: {postgres: {port: 5432}}
    targets: [{name: db, with: {data_dir: /srv/accounts, port: 5432}}]
  dc2: *instance
