{{/* What the schema cannot say in words: values that are missing, or that do not go together. */}}
{{- define "fenceline.checks" -}}
{{- $faults := list -}}
{{- with .Values -}}
{{- $etcdOptions := or .etcd.prefix .etcd.ca .etcd.tlsSecret .etcd.user -}}
{{- range $fault, $found := dict
  "node is required: the name that the plans give this node"
    (not .node)
  "image.repository is required: build an image from the Containerfile"
    (not .image.repository)
  "git.repo is required: the URL of the repository of plans"
    (not .git.repo)
  "git.sshKey and git.knownHosts go together"
    (ne (empty .git.sshKey) (empty .git.knownHosts))
  "forge.kind and forge.token go together"
    (ne (empty .forge.kind) (empty .forge.token))
  "set either etcd.endpoints or, for a trial, etcd.embedded"
    (eq (empty .etcd.endpoints) (not .etcd.embedded))
  "with etcd.embedded, leave lead and the other etcd values alone"
    (and .etcd.embedded (or $etcdOptions (eq (toString .lead) "false")))
  "etcd.user and etcd.password go together"
    (ne (empty .etcd.user) (empty .etcd.password))
  "set either api.tlsSecret or, behind a mesh, api.allowPlainHttp"
    (not (or .api.tlsSecret .api.allowPlainHttp))
  "etcd.endpoints needs https or, behind a mesh, api.allowPlainHttp"
    (and (not .api.allowPlainHttp) (include "fenceline.isPlainHttp" .etcd.endpoints))
  "git.repo needs https or SSH or, behind a mesh, api.allowPlainHttp"
    (and (not .api.allowPlainHttp) (include "fenceline.isPlainHttp" .git.repo))
  "notify.url and notify.signingKey go together"
    (ne (empty .notify.url) (empty .notify.signingKey))
  "notify.events and notify.ca need notify.url or notify.slackUrl"
    (and (or .notify.events .notify.ca) (not (or .notify.url .notify.slackUrl)))
  "serviceMonitor.token is required: /metrics needs a viewer's token"
    (and .serviceMonitor.enabled (not .serviceMonitor.token))
  "a URL holds a login, which would be stored in a ConfigMap: use git.token or etcd.password"
    (include "fenceline.settings" $ | regexMatch "(?i)https?://[^/\\s]*@")
-}}
  {{- if $found }}{{ $faults = append $faults $fault }}{{ end -}}
{{- end -}}
{{- range $setting, $source := include "fenceline.files" $ | fromYaml -}}
  {{- if has $source.secret ($.Values.drivers.secrets | default list) -}}
    {{- $faults = append $faults (printf "the Secret %s holds the node's own credentials, so keep it out of drivers.secrets, which any commit can have sent to any address" $source.secret) -}}
  {{- end -}}
{{- end -}}
{{- end -}}
{{- with uniq $faults }}{{ fail (print "\n- " (join "\n- " .)) }}{{ end -}}
{{- end }}

{{/* Not empty if a URL, or one in a list, is plain HTTP to another host, which the node refuses. */}}
{{- define "fenceline.isPlainHttp" -}}
{{- $loopback := `http://(localhost|127(\.\d+){3}|\[::1\])([:/ \]]|$)` -}}
{{- if regexReplaceAll $loopback (toString . | lower) "" | contains "http://" }}true{{ end -}}
{{- end }}
