{{/* A Service's name starts with a letter, and a StatefulSet's leaves room for a hash in a label. */}}
{{- define "fenceline.name" -}}
{{- $name := hasPrefix "fenceline" .Release.Name | ternary .Release.Name (print "fenceline-" .Release.Name) -}}
{{- $name | replace "." "-" | trunc 52 | trimAll "-" -}}
{{- end }}

{{- define "fenceline.selector" -}}
app.kubernetes.io/name: fenceline
app.kubernetes.io/instance: {{ quote .Release.Name }}
{{- end }}

{{/* Takes a list: the root, and the user's labels. */}}
{{- define "fenceline.labels" -}}
{{- $root := first . -}}
{{- $own := include "fenceline.selector" $root | fromYaml -}}
{{- $_ := set $own "app.kubernetes.io/version" $root.Chart.AppVersion -}}
{{- $_ := set $own "app.kubernetes.io/managed-by" $root.Release.Service -}}
{{- merge $own (last . | default dict) | toYaml -}}
{{- end }}

{{/* Takes the same list. */}}
{{- define "fenceline.metadata" -}}
name: {{ include "fenceline.name" (first .) }}
namespace: {{ quote (first .).Release.Namespace }}
labels:
  {{- include "fenceline.labels" . | nindent 2 }}
{{- end }}
