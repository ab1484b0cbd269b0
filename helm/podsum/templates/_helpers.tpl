{{/* Each of these takes (list $ COMPONENT): a role, or the name of another part. */}}

{{- define "podsum.selector" -}}
app.kubernetes.io/name: podsum
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "podsum.labels" -}}
{{ include "podsum.selector" . }}
app.kubernetes.io/managed-by: {{ (first .).Release.Service }}
{{- end }}

{{/* A component's variables, as JSON strings. `quote` would write 2000000000 as 2e+09. */}}
{{- define "podsum.settings" -}}
{{- $values := (first .).Values }}
{{- $own := get $values.roles (last .) | default dict }}
{{- $settings := dict "PODSUM_HTTP_HOST" "0.0.0.0" "PODSUM_HTTP_PORT" "9464" }}
{{- $derived := dict "PODSUM_DRAIN_S" $values.drainSeconds "PODSUM_DEVICE" (ternary nil "cuda" (empty $own.gpus)) }}
{{- range list $derived $values.env $own.env }}
  {{- range $name, $value := . }}
    {{- if not (kindIs "invalid" $value) }}
      {{- $_ := set $settings $name (ternary $value (toJson $value) (kindIs "string" $value)) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- toJson $settings }}
{{- end }}

{{/* The rest take $. */}}

{{- define "podsum.serviceAccountName" -}}
{{ .Values.serviceAccountName | default (ternary .Release.Name "" .Values.serviceAccount.create) | quote }}
{{- end }}

{{/* What the workers' pods and the topics job's pod share. */}}
{{- define "podsum.pod" -}}
serviceAccountName: {{ include "podsum.serviceAccountName" . }}
automountServiceAccountToken: false
enableServiceLinks: false
imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
securityContext: {{ toJson .Values.podSecurityContext }}
volumes:
  - {name: tmp, emptyDir: {}}
  {{- with .Values.modelCache.existingClaim }}
  - {name: cache, persistentVolumeClaim: {claimName: {{ quote . }}}}
  {{- else }}
  - {name: cache, emptyDir: {}}
  {{- end }}
  {{- range .Values.volumes }}
  - {{ toJson . }}
  {{- end }}
{{- end }}

{{- define "podsum.container" -}}
image: {{ quote .Values.image }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
volumeMounts:
  - {name: tmp, mountPath: /tmp}
  - {name: cache, mountPath: /cache}
  {{- range .Values.volumeMounts }}
  - {{ toJson . }}
  {{- end }}
{{- end }}
