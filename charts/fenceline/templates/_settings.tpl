{{/* Each setting that names a file, with the key of a Secret or ConfigMap that holds it. */}}
{{- define "fenceline.files" -}}
{{- $all := dict
  "tokens" .Values.api.tokens
  "git_token_file" .Values.git.token
  "git_ca_file" .Values.git.ca
  "git_ssh_key_file" .Values.git.sshKey
  "git_known_hosts_file" .Values.git.knownHosts
  "git_allowed_signers_file" .Values.git.allowedSigners
  "git_gpg_keys_file" .Values.git.gpgKeys
  "forge_token_file" .Values.forge.token
  "webhook_secret_file" .Values.forge.webhookSecret
  "etcd_ca_file" .Values.etcd.ca
  "etcd_password_file" .Values.etcd.password
  "notify_url_file" .Values.notify.url
  "notify_secret_file" .Values.notify.signingKey
  "notify_slack_url_file" .Values.notify.slackUrl
  "notify_ca_file" .Values.notify.ca
-}}
{{- with .Values.api.tlsSecret -}}
  {{- $_ := set $all "tls_cert" (dict "secret" . "key" "tls.crt") -}}
  {{- $_ := set $all "tls_key" (dict "secret" . "key" "tls.key") -}}
{{- end -}}
{{- with .Values.etcd.tlsSecret -}}
  {{- $_ := set $all "etcd_cert_file" (dict "secret" . "key" "tls.crt") -}}
  {{- $_ := set $all "etcd_key_file" (dict "secret" . "key" "tls.key") -}}
{{- end -}}
{{- range $setting, $source := $all -}}
  {{- if not $source }}{{ $_ := unset $all $setting }}{{ end -}}
{{- end -}}
{{- toYaml $all -}}
{{- end }}

{{/* The file of "fenceline serve --config". The data directory is below the volume's root, so that
     the node creates it, with mode 0700. */}}
{{- define "fenceline.settings" -}}
{{- $all := dict
  "node" .Values.node
  "no_lead" (eq (toString .Values.lead) "false")
  "listen" "0.0.0.0:8420"
  "allow_plain_http" .Values.api.allowPlainHttp
  "data_dir" "/var/lib/fenceline/node"
  "repo" .Values.git.repo
  "branch" .Values.git.branch
  "path" .Values.git.path
  "git_username" .Values.git.username
  "forge" .Values.forge.kind
  "etcd" .Values.etcd.endpoints
  "etcd_prefix" .Values.etcd.prefix
  "etcd_user" .Values.etcd.user
  "notify_events" .Values.notify.events
  "log_format" .Values.log.format
-}}
{{- if .Values.drivers.secrets }}{{ $_ := set $all "secrets_dir" "/run/fenceline/secrets" }}{{ end -}}
{{- if .Values.drivers.programs }}{{ $_ := set $all "exec_dir" "/run/fenceline/programs" }}{{ end -}}
{{- range $setting, $source := include "fenceline.files" . | fromYaml -}}
  {{- $_ := set $all $setting (print "/run/fenceline/files/" $setting) -}}
{{- end -}}
{{- range $setting, $value := .Values.settings -}}
  {{- if hasKey $all $setting -}}
    {{- fail (printf "settings.%s is the chart's to set: see values.yaml" $setting) -}}
  {{- end -}}
{{- end -}}
{{- range $setting, $value := $all -}}
  {{- if not $value }}{{ $_ := unset $all $setting }}{{ end -}}
{{- end -}}
{{- merge $all (.Values.settings | default dict) | toYaml -}}
{{- end }}
