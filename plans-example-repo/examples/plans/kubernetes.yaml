# yaml-language-server: $schema=../../../schema/availability-plan.schema.json
apiVersion: fenceline/v1
kind: AvailabilityPlan
name: orders-on-kubernetes
description: A StatefulSet that runs in one of two clusters, and stays at zero replicas in the other.
initial_owner: dc1

sites:
  dc1:
    networks: [192.0.2.0/25]
    targets:
      - name: app
        driver: kubernetes
        timeout_seconds: 60 # the pods' grace period, and then a heartbeat of their nodes
        with:
          <<: &dc1
            url: "https://k8s.dc1.example.com:6443"
            ca: {secret: dc1-k8s-ca}
            token: {secret: dc1-k8s-token}
            namespace: shop
            kind: StatefulSet
            name: orders
          replicas: 2
          nodes: [dc1-worker-1, dc1-worker-2]
      - name: edge
        role: shield
        driver: kubernetes
        ports: [8443]
        with: {<<: *dc1, network_policy: orders-shield}
  dc2:
    networks: [198.51.100.0/25]
    targets:
      - name: app
        driver: kubernetes
        timeout_seconds: 60
        with:
          <<: &dc2
            url: "https://k8s.dc2.example.com:6443"
            ca: {secret: dc2-k8s-ca}
            token: {secret: dc2-k8s-token}
            namespace: shop
            kind: StatefulSet
            name: orders
          replicas: 2
          node_labels: [example.com/pool=orders]
      - name: edge
        role: shield
        driver: kubernetes
        ports: [8443]
        with: {<<: *dc2, network_policy: orders-shield}
