apiVersion: fenceline/v1
kind: AvailabilityPlan
name: media
description: A volume that an in-house service withdraws from one site, and a firewall that shields the other.
initial_owner: dc1
shared_storage: true

sites:
  dc1:
    networks: [192.0.2.0/25]
    targets:
      - {name: app, driver: exec, with: {command: fence-app, args: [media]}}
      - name: volume
        driver: http
        layer: storage
        with: &array
          url: https://array.example.com/fenceline/media
          args: [dc1-hosts]
          ca: {secret: company-ca}
          client_certificate: {secret: array-crt}
          client_key: {secret: array-key}
      - name: edge
        role: shield
        driver: http
        ports: [2049]
        with: {url: "https://fw1.example.com/shields/media", token: {secret: dc1-firewall}}
  dc2:
    networks: [198.51.100.0/25]
    targets:
      - {name: app, driver: exec, with: {command: fence-app, args: [media]}}
      - {name: volume, driver: http, layer: storage, with: {<<: *array, args: [dc2-hosts]}}
      - name: edge
        role: shield
        driver: http
        ports: [2049]
        with: {url: "https://fw2.example.com/shields/media", token: {secret: dc2-firewall}}
