{{- $files := include "fenceline.files" . | fromYaml -}}
{{- $scheme := empty .Values.api.tlsSecret | ternary "HTTP" "HTTPS" -}}
{{- $image := .Values.image -}}
{{- $version := empty $image.digest | ternary (print ":" ($image.tag | default .Chart.AppVersion)) (print "@" $image.digest) -}}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "fenceline.metadata" (list . dict) | nindent 2 }}
spec:
  # A second process with this node's name would halt. A StatefulSet never overlaps two pods.
  replicas: 1
  # Under OrderedReady, a pod that is not ready would block the upgrade that mends it.
  podManagementPolicy: Parallel
  serviceName: {{ include "fenceline.name" . }}
  selector:
    matchLabels:
      {{- include "fenceline.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "fenceline.labels" (list . .Values.podLabels) | nindent 8 }}
      annotations:
        {{- $restart := dict "checksum/settings" (include "fenceline.settings" . | sha256sum) }}
        {{- merge $restart (.Values.podAnnotations | default dict) | toYaml | nindent 8 }}
    spec:
      automountServiceAccountToken: false
      # They would add variables named FENCELINE_*.
      enableServiceLinks: false
      # The node disarms, or without quorum fences its site, within 70 s.
      terminationGracePeriodSeconds: 90
      {{- range $field, $value := pick .Values "imagePullSecrets" "priorityClassName" "nodeSelector" "affinity" "tolerations" }}
      {{- if $value }}
      {{- dict $field $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      containers:
        - name: fenceline
          image: {{ print $image.repository $version | quote }}
          imagePullPolicy: {{ $image.pullPolicy }}
          args: [serve, --config, /run/fenceline/settings/fenceline.yaml]
          env:
            - name: FENCELINE_JAVA_OPTS
              value: {{ .Values.javaOptions | default "" | quote }}
            - name: FENCELINE_LOG_LEVEL
              value: {{ .Values.log.level }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - name: api
              containerPort: 8420
          startupProbe:
            httpGet: {path: /healthz, port: api, scheme: {{ $scheme }}}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 90
          # Never /readyz: a node that is stopped without quorum fences its site.
          livenessProbe:
            httpGet: {path: /healthz, port: api, scheme: {{ $scheme }}}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: api, scheme: {{ $scheme }}}
            periodSeconds: 5
            timeoutSeconds: 5
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            {{- toYaml .Values.securityContext | nindent 12 }}
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          volumeMounts:
            - {name: data, mountPath: /var/lib/fenceline}
            - {name: tmp, mountPath: /tmp}
            - {name: settings, mountPath: /run/fenceline/settings, readOnly: true}
            {{- if $files }}
            - {name: files, mountPath: /run/fenceline/files, readOnly: true}
            {{- end }}
            {{- if .Values.drivers.secrets }}
            - {name: secrets, mountPath: /run/fenceline/secrets, readOnly: true}
            {{- end }}
            {{- if .Values.drivers.programs }}
            - {name: programs, mountPath: /run/fenceline/programs, readOnly: true}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        # SQLite unpacks its native library here.
        - name: tmp
          emptyDir: {}
        - name: settings
          configMap:
            name: {{ include "fenceline.name" . }}
        {{- with $files }}
        - name: files
          projected:
            defaultMode: 0440
            sources:
              {{- range $setting, $source := . }}
              - {{ hasKey $source "secret" | ternary "secret" "configMap" }}:
                  name: {{ $source.secret | default $source.configMap | quote }}
                  items: [{key: {{ quote $source.key }}, path: {{ $setting }}}]
              {{- end }}
        {{- end }}
        {{- with .Values.drivers.secrets }}
        - name: secrets
          projected:
            defaultMode: 0440
            sources:
              {{- range . }}
              - secret: {name: {{ quote . }}}
              {{- end }}
        {{- end }}
        {{- with .Values.drivers.programs }}
        - name: programs
          projected:
            defaultMode: 0550
            sources:
              {{- range . }}
              - configMap: {name: {{ quote . }}}
              {{- end }}
        {{- end }}
        {{- with .Values.persistence.existingClaim }}
        - name: data
          persistentVolumeClaim: {claimName: {{ quote . }}}
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
  {{- if not .Values.persistence.existingClaim }}
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.persistence.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests:
            storage: {{ .Values.persistence.size }}
  {{- end }}
