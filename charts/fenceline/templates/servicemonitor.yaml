{{- if .Values.serviceMonitor.enabled }}
{{- $monitor := .Values.serviceMonitor -}}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "fenceline.metadata" (list . $monitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "fenceline.selector" . | nindent 6 }}
  endpoints:
    - port: api
      path: /metrics
      scheme: {{ empty .Values.api.tlsSecret | ternary "http" "https" }}
      interval: {{ $monitor.interval }}
      authorization:
        credentials: {name: {{ quote $monitor.token.secret }}, key: {{ quote $monitor.token.key }}}
      {{- if .Values.api.tlsSecret }}
      tlsConfig:
        # Prometheus connects to the pod's address, which no certificate names.
        serverName: {{ $monitor.serverName | default (printf "%s.%s.svc" (include "fenceline.name" .) .Release.Namespace) | quote }}
        {{- with $monitor.ca }}
        ca:
          {{ hasKey . "secret" | ternary "secret" "configMap" }}:
            name: {{ .secret | default .configMap | quote }}
            key: {{ quote .key }}
        {{- end }}
      {{- end }}
      {{- with $monitor.installation }}
      relabelings:
        - {action: replace, targetLabel: installation, replacement: {{ quote . }}}
      {{- end }}
{{- end }}
