apiVersion: v1
kind: Service
metadata:
  {{- include "fenceline.metadata" (list . dict) | nindent 2 }}
  {{- with .Values.service.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  # A node without quorum is not ready, and that is when people most need to reach it.
  publishNotReadyAddresses: true
  selector:
    {{- include "fenceline.selector" . | nindent 4 }}
  ports:
    - name: api
      port: {{ .Values.service.port }}
      targetPort: api
