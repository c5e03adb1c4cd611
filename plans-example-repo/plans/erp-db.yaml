# yaml-language-server: $schema=../../schema/availability-plan.schema.json
apiVersion: fenceline/v1
kind: AvailabilityPlan
name: erp-db
description: The ERP's PostgreSQL pair.
labels: {team: finance}
initial_owner: dc1 # matters only until the plan is adopted

sites:
  dc1:
    networks: [192.0.2.0/25] # what dc2's shield rejects
    replicas: [192.0.2.11] # what it must still let through
    probe: {tcp: "192.0.2.11:5432"}
    targets:
      - name: db
        driver: postgres
        with: {data_dir: /srv/erp, host: 192.0.2.11, port: 5432}
      - name: host
        driver: redfish
        with: {url: "https://bmc1.example.com", username: fence, password: {secret: dc1-bmc}}
      - &edge
        name: edge
        role: shield
        policy: postgres-edge
        with: {args: [erp-db]}
  dc2:
    networks: [198.51.100.0/25]
    replicas: [198.51.100.11]
    probe: {tcp: "198.51.100.11:5432"}
    targets:
      - name: db
        driver: postgres
        with: {data_dir: /srv/erp, host: 198.51.100.11, port: 5432}
      - name: host
        driver: redfish
        with: {url: "https://bmc2.example.com", username: fence, password: {secret: dc2-bmc}}
      - *edge

fencing:
  on_drift: fence

# To move the database, commit this with the generation that `fenceline status erp-db` shows:
# move: {to: dc2, from_generation: 1}
