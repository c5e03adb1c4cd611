# yaml-language-server: $schema=../../../schema/availability-plan.schema.json
apiVersion: fenceline/v1
kind: AvailabilityPlan
name: orders-db
extends: shop-postgres
labels: {tier: gold}
depends_on: [accounts-db, catalog-db]
sites:
  dc1: &instance
    probe: {postgres: {port: 5434}}
    targets: [{name: db, with: {data_dir: /srv/orders, port: 5434}}]
  dc2: *instance
