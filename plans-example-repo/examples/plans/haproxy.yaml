# yaml-language-server: $schema=../../../schema/availability-plan.schema.json
apiVersion: fenceline/v1
kind: AvailabilityPlan
name: orders-behind-haproxy
description: A PostgreSQL pair behind two central HAProxy instances, with one more at each site.
initial_owner: dc1

# The central instances enable only the owner's server, which has its site's name.
routes:
  - name: balancers
    driver: haproxy
    with: {master_sockets: ["203.0.113.41:9999", "203.0.113.42:9999"], backend: orders}

sites:
  dc1:
    networks: [192.0.2.0/25]
    replicas: [192.0.2.41]
    targets:
      - {name: db, driver: postgres, with: {data_dir: /srv/orders, host: 192.0.2.41, port: 5441}}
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
      - {name: edge, role: shield, driver: haproxy, ports: [6441], with: *edge}
