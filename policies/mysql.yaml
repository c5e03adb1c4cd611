# yaml-language-server: $schema=../schema/shield-policy.schema.json
apiVersion: fenceline/v1
kind: ShieldPolicy
name: mysql
description: >-
  Resets the other sites' connections to MySQL or MariaDB, by the classic protocol, the X protocol
  or the administrative port. Their replicas still connect.
driver: nftables
mode: unproven
ports: [3306, 33060, 33062]
