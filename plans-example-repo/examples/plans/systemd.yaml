apiVersion: fenceline/v1
kind: AvailabilityPlan
name: billing
description: A socket-activated service that runs at one site at a time.
initial_owner: dc1

sites:
  dc1:
    targets:
      - &service {name: app, driver: systemd, with: {unit: billing.service, triggers: [billing.socket]}}
      # For when the host, or its node, does not answer.
      - name: host
        driver: ipmi
        with: {host: billing1-bmc.example.com, username: fence, password: {secret: billing1-bmc}}
  dc2:
    targets:
      - *service
      - name: host
        driver: ipmi
        with: {host: billing2-bmc.example.com, username: fence, password: {secret: billing2-bmc}}
