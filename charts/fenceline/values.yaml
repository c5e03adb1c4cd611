# One release is one node. No value holds a secret: each {} below that names a file takes
# {secret: NAME, key: KEY}, a key of a Secret in the release's namespace. One that is public, such as
# a ca, also takes {configMap: NAME, key: KEY}.

# Required. The name that a plan's sites give as their node. No two nodes may share one.
node: ""
# false: never becomes the leader.
lead: true

image:
  # Required. Build it from the Containerfile.
  repository: ""
  # The default is the chart's appVersion. A digest takes its place.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

git:
  # Required.
  repo: ""
  branch: main
  path: ""
  # HTTPS
  username: ""
  token: {}
  ca: {}
  # SSH
  sshKey: {}
  knownHosts: {}
  # Either makes signed commits required.
  allowedSigners: {}
  gpgKeys: {}

forge:
  # github, gitlab, gitea or forgejo: comments on pull requests, and sets statuses.
  kind: ""
  token: {}
  webhookSecret: {}

etcd:
  # Required. Every member, the nearest first. Each must run with
  # --auto-compaction-mode=periodic --auto-compaction-retention=5m.
  endpoints: []
  # In place of endpoints, for a trial: a store on this node's volume, which is not highly available.
  embedded: false
  prefix: ""
  ca: {}
  # A Secret with tls.crt and tls.key.
  tlsSecret: ""
  user: ""
  password: {}

api:
  # Required. A Secret with tls.crt and tls.key.
  tlsSecret: ""
  # Allows no tlsSecret, and http to etcd, Git and the forge. Without a mesh, all that is unencrypted.
  allowPlainHttp: false
  # The file of "fenceline token create". Without it the node makes an admin token on its volume.
  tokens: {}

drivers:
  # Names of Secrets. Each of their keys is a {secret: KEY} of the plans.
  secrets: []
  # Names of ConfigMaps. Each of their keys is a program of the exec driver.
  programs: []

notify:
  # A webhook's URL, and the key that signs what is posted to it.
  url: {}
  signingKey: {}
  # A Slack incoming webhook's URL.
  slackUrl: {}
  # Empty for the default ones.
  events: []
  ca: {}

log:
  # text or json
  format: text
  level: INFO

# Further keys of the configuration file, such as poll_seconds: see "fenceline serve --help".
settings: {}

persistence:
  size: 2Gi
  # Empty for the cluster's default. The journal is SQLite, so choose a block device and not NFS.
  storageClass: ""
  existingClaim: ""

service:
  type: ClusterIP
  port: 8420
  annotations: {}

# These three need the Prometheus Operator, or for the dashboard Grafana's sidecar.
serviceMonitor:
  enabled: false
  labels: {}
  interval: 15s
  # Required. A viewer's token.
  token: {}
  # Who signed the API's certificate, and a name in it. The default is SERVICE.NAMESPACE.svc.
  ca: {}
  serverName: ""
  # The same on every node of an installation, where one Prometheus watches several.
  installation: ""
# Enable these in one release for each Prometheus and Grafana: they cover every node.
prometheusRule:
  enabled: false
  labels: {}
dashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}

# No limit on CPU: a throttled node is late with its reports and its dead-man renewals.
resources:
  requests: {cpu: 250m, memory: 1Gi}
  limits: {memory: 1Gi}
javaOptions: -XX:MaxRAMPercentage=60

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  # Otherwise each start would open the journal and the admin token to the group.
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

podLabels: {}
podAnnotations: {}
priorityClassName: ""
nodeSelector: {}
affinity: {}
tolerations: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
