# yaml-language-server: $schema=../../../schema/availability-plan.schema.json
apiVersion: fenceline/v1
kind: AvailabilityPlan
name: reports-db
extends: shop-postgres
labels: {tier: bronze}
depends_on: [orders-db]
sites:
  dc1: &instance
    probe: {postgres: {port: 5435}}
    targets: [{name: db, with: {data_dir: /srv/reports, port: 5435}}]
  dc2: *instance
