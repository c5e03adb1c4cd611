# yaml-language-server: $schema=../schema/shield-policy.schema.json
apiVersion: fenceline/v1
kind: ShieldPolicy
name: tcp
description: >-
  Resets every TCP connection from the other sites, except from their replicas and to the ports
  below. A target's own "ports" narrows it; its own "allow" replaces this list.
driver: nftables
mode: unproven
ports: []
allow:
  - {description: "etcd's clients and peers", ports: [2379, 2380]}
  - {description: "Fenceline's API", ports: [8420]}
  - {description: "SSH, so that operators are not locked out", ports: [22]}
