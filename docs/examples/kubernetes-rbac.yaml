# The least that the kubernetes driver needs for a workload named orders in the namespace shop,
# granted to the service account fenceline there.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: fenceline, namespace: shop}
rules:
  - {apiGroups: [apps], resources: [statefulsets, deployments], resourceNames: [orders], verbs: [get, patch]}
  - {apiGroups: [""], resources: [pods], verbs: [list]}
  - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [list]}
  # Only for a Deployment.
  - {apiGroups: [apps], resources: [replicasets], verbs: [list]}
  # Only for a shield.
  - {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [list, create]}
  - {apiGroups: [networking.k8s.io], resources: [networkpolicies], resourceNames: [orders-shield], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: fenceline, namespace: shop}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: fenceline}
subjects: [{kind: ServiceAccount, name: fenceline, namespace: shop}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: fenceline, namespace: kube-node-lease}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: fenceline, namespace: kube-node-lease}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: fenceline}
subjects: [{kind: ServiceAccount, name: fenceline, namespace: shop}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: fenceline}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get, list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: fenceline}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: fenceline}
subjects: [{kind: ServiceAccount, name: fenceline, namespace: shop}]
