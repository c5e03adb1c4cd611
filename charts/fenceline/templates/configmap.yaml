{{- include "fenceline.checks" . -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "fenceline.metadata" (list . dict) | nindent 2 }}
data:
  fenceline.yaml: |
    {{- include "fenceline.settings" . | nindent 4 }}
