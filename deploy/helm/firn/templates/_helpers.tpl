{{/* Short enough that a worker's pod, which adds its warehouse and a hash, still fits a label. */}}
{{- define "firn.name" -}}
{{ .Release.Name | trunc 22 | trimSuffix "-" }}-firn
{{- end }}

{{/* Takes the chart's context and a component. */}}
{{- define "firn.labels" -}}
app.kubernetes.io/name: firn
app.kubernetes.io/instance: {{ (first .).Release.Name }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* Takes the chart's context and the names of variables that the Secret has. */}}
{{- define "firn.secretVariables" -}}
{{- $secret := required "secretName must name a Secret" (first .).Values.secretName }}
{{- range rest . }}
- name: {{ . }}
  valueFrom:
    secretKeyRef: {name: {{ $secret }}, key: {{ . }}}
{{- end }}
{{- end }}

{{- define "firn.sharedVariables" -}}
{{ include "firn.secretVariables" (list . "FIRN_CLUSTER_SECRET" "AWS_ACCESS_KEY_ID" "AWS_SECRET_ACCESS_KEY") }}
{{- with .Values.s3.region }}
- {name: AWS_REGION, value: {{ quote . }}}
{{- end }}
{{- if .Values.tlsSecretName }}
- {name: FIRN_CLUSTER_TLS_CERT, value: /tls/tls.crt}
- {name: FIRN_CLUSTER_TLS_KEY, value: /tls/tls.key}
- {name: FIRN_CLUSTER_TLS_CA, value: /tls/ca.crt}
- {name: FIRN_CLUSTER_TLS_NAME, value: {{ include "firn.name" . }}}
{{- end }}
{{- end }}

{{- define "firn.container" -}}
image: {{ required "image must name Firn's image" .Values.image | quote }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
volumeMounts:
  - {name: data, mountPath: /data}
  {{- if .Values.tlsSecretName }}
  - {name: tls, mountPath: /tls, readOnly: true}
  {{- end }}
{{- end }}

{{- define "firn.pod" -}}
{{- /* A Service's variables, such as FIRN_PORT, would be taken for flags. */ -}}
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  fsGroup: 10001
  seccompProfile: {type: RuntimeDefault}
{{- with .Values.imagePullSecrets }}
imagePullSecrets: {{ toJson . }}
{{- end }}
volumes:
  - {name: data, emptyDir: {}}
  {{- with .Values.tlsSecretName }}
  - {name: tls, secret: {secretName: {{ . }}}}
  {{- end }}
{{- end }}
