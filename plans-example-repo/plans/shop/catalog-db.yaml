# yaml-language-server: $schema=../../../schema/availability-plan.schema.json
apiVersion: fenceline/v1
kind: AvailabilityPlan
name: catalog-db
extends: shop-postgres
labels: {tier: silver}
sites:
  dc1: &instance
    probe: {postgres: {port: 5433}}
    targets: [{name: db, with: {data_dir: /srv/catalog, port: 5433}}]
  dc2: *instance
