{{- if .Values.dashboard.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "fenceline.name" . }}-dashboard
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "fenceline.labels" (list . .Values.dashboard.labels) | nindent 4 }}
data:
  fenceline.json: {{ .Files.Get "files/dashboard.json" | toJson }}
{{- end }}
