node: witness
image:
  repository: registry.example.com/sre/fenceline
git:
  repo: https://git.example.com/sre/plans.git
  token: {secret: fenceline-git, key: token}
etcd:
  endpoints: [https://etcd3.example.com:2379, https://etcd1.example.com:2379, https://etcd2.example.com:2379]
  ca: {configMap: fenceline-ca, key: ca.crt}
  tlsSecret: fenceline-etcd
api:
  tlsSecret: fenceline-tls
  tokens: {secret: fenceline-tokens, key: tokens}
drivers:
  secrets: [fenceline-devices]
