# yaml-language-server: $schema=../../../schema/availability-plan.schema.json
apiVersion: fenceline/v1
kind: AvailabilityPlan
name: orders-behind-haproxy
description: A PostgreSQL pair behind two central HAProxy instances, with one more at each site.
initial_owner: dc1

sites:
  dc1:
    networks: [192.0.2.0/25]
    replicas: [192.0.2.41]
    targets:
      - {name: db, driver: postgres, with: {data_dir: /srv/orders, host: 192.0.2.41, port: 5441}}
      # The traffic switch: a failover closes the old site's server and opens the new one's.
      - name: traffic
        driver: haproxy
        layer: workload # so that it moves with the database, and stays closed on a standby
        required: false
        with:
          master_sockets: &balancers ["203.0.113.41:9999", "203.0.113.42:9999"]
          server: {backend: orders, name: dc1}
      # The site's own HAProxy, in front of its database, rejects the other site.
      - name: edge
        role: shield
        driver: haproxy
        ports: [6441]
        with: &edge
          master_sockets: [/run/haproxy-master.sock]
          shield:
            frontend: orders
            port: 6441
            acl: /etc/haproxy/orders-shield.acl
            canary: {from: 127.0.0.77, to: [127.0.0.1]}
  dc2:
    networks: [198.51.100.0/25]
    replicas: [198.51.100.41]
    targets:
      - {name: db, driver: postgres, with: {data_dir: /srv/orders, host: 198.51.100.41, port: 5441}}
      - name: traffic
        driver: haproxy
        layer: workload
        required: false
        with:
          master_sockets: *balancers
          server: {backend: orders, name: dc2}
      - {name: edge, role: shield, driver: haproxy, ports: [6441], with: *edge}
