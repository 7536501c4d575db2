{{- $name := include "firn.name" . }}
{{- $labels := include "firn.labels" (list . "worker") }}
# The servers make a StatefulSet from this for each warehouse.
apiVersion: v1
kind: PodTemplate
metadata:
  name: {{ $name }}-worker
  labels: {{- $labels | nindent 4 }}
template:
  metadata:
    labels: {{- $labels | nindent 6 }}
  spec:
    automountServiceAccountToken: false
    terminationGracePeriodSeconds: 5
    nodeSelector: {{ toJson .Values.worker.nodeSelector }}
    tolerations: {{ toJson .Values.worker.tolerations }}
    {{- include "firn.pod" . | nindent 4 }}
    containers:
      - name: worker
        {{- include "firn.container" . | nindent 8 }}
        args: [worker]
        env:
          - name: FIRN_JOIN
            value: {{ if .Values.tlsSecretName }}https{{ else }}http{{ end }}://{{ $name }}:{{ .Values.server.port }}
          - name: FIRN_ADVERTISE
            valueFrom:
              fieldRef: {fieldPath: status.podIP}
          - {name: FIRN_PORT, value: {{ quote .Values.worker.port }}}
          {{- if .Values.tlsSecretName }}
          - {name: SSL_CERT_FILE, value: /tls/ca.crt}
          {{- end }}
          {{- include "firn.sharedVariables" . | nindent 10 }}
        ports:
          - {name: flight, containerPort: {{ .Values.worker.port }}}
        readinessProbe:
          tcpSocket: {port: flight}
          periodSeconds: 1
        resources: {{ toJson .Values.worker.resources }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-worker
  labels: {{- $labels | nindent 4 }}
spec:
  clusterIP: None
  selector: {{- $labels | nindent 4 }}
  ports:
    - {name: flight, port: {{ .Values.worker.port }}}
