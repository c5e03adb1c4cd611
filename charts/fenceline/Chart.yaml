apiVersion: v2
name: fenceline
description: One node of Fenceline, a declarative reconciler for multi-site failover
type: application
version: 0.1.0
appVersion: 0.1.0-SNAPSHOT
kubeVersion: ">=1.25.0-0"
