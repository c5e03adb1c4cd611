# yaml-language-server: $schema=../../../schema/availability-plan.schema.json
apiVersion: fenceline/v1
kind: AvailabilityPlan
name: stock-db
description: A PostgreSQL pair whose hosts are powered off through BMCs that are verified and pinned.
initial_owner: dc1

sites:
  dc1:
    targets:
      - name: db
        driver: postgres
        with: {data_dir: /srv/stock, host: 192.0.2.61, port: 5432}
      - name: host
        driver: redfish
        with:
          url: https://stock1-bmc.example.com
          username: fence
          password: {secret: stock1-bmc}
          ca: {secret: bmc-ca} # your own authority signed this BMC's certificate
          serial: CZ20000001 # no other machine at this address is switched
  dc2:
    targets:
      - name: db
        driver: postgres
        with: {data_dir: /srv/stock, host: 198.51.100.61, port: 5432}
      - name: host
        driver: redfish
        with:
          url: https://198.51.100.161
          username: fence
          password: {secret: stock2-bmc}
          # The self-signed certificate that the BMC came with.
          fingerprint: "5f0c1d7e9a3b4c68d2e1f0a9b8c7d6e5f4031221304f5e6d7c8b9aa0b1c2d3e4"
          system: System.Embedded.1 # needed when the BMC lists several
          uuid: 4c4c4544-0000-4000-8000-000000000002
