{{- $name := include "firn.name" . }}
{{- $labels := include "firn.labels" (list . "server") }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  replicas: {{ .Values.server.replicas }}
  selector:
    matchLabels: {{- $labels | nindent 6 }}
  template:
    metadata:
      labels: {{- $labels | nindent 8 }}
    spec:
      serviceAccountName: {{ $name }}
      {{- include "firn.pod" . | nindent 6 }}
      containers:
        - name: server
          {{- include "firn.container" . | nindent 10 }}
          args: [serve]
          env:
            - {name: FIRN_HOST, value: 0.0.0.0}
            - {name: FIRN_PORT, value: {{ quote .Values.server.port }}}
            - {name: FIRN_PROVIDER, value: kubernetes}
            - {name: FIRN_KUBERNETES_TEMPLATE, value: {{ $name }}-worker}
            - {name: FIRN_STORAGE, value: {{ required "storage must be s3://BUCKET/PREFIX" .Values.storage | quote }}}
            - {name: FIRN_S3_ENDPOINT, value: {{ quote .Values.s3.endpoint }}}
            - {name: FIRN_S3_PRIVATE, value: {{ quote .Values.s3.private }}}
            {{- if .Values.tlsSecretName }}
            - {name: FIRN_TLS_CERT, value: /tls/tls.crt}
            - {name: FIRN_TLS_KEY, value: /tls/tls.key}
            {{- end }}
            {{- include "firn.secretVariables" (list . "FIRN_ADMIN_PASSWORD" "FIRN_METASTORE") | nindent 12 }}
            {{- include "firn.sharedVariables" . | nindent 12 }}
          ports:
            - {name: http, containerPort: {{ .Values.server.port }}}
          readinessProbe:
            httpGet: {path: /healthz, port: http, scheme: {{ if .Values.tlsSecretName }}HTTPS{{ else }}HTTP{{ end }}}
            periodSeconds: 2
          resources: {{ toJson .Values.server.resources }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
spec:
  type: {{ .Values.server.serviceType }}
  # An open transaction stays with the server that began it.
  sessionAffinity: ClientIP
  selector: {{- $labels | nindent 4 }}
  ports:
    - {name: http, port: {{ .Values.server.port }}, targetPort: http}
