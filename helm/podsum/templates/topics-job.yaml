{{- define "podsum.topicsJob" -}}
backoffLimit: 6
template:
  metadata:
    labels: {{ merge (include "podsum.selector" (list . "topics") | fromYaml) .Values.podLabels | toJson }}
    annotations: {{ toJson .Values.podAnnotations }}
  spec:
    {{- include "podsum.pod" . | nindent 4 }}
    restartPolicy: Never
    containers:
      - name: topics
        {{- include "podsum.container" . | nindent 8 }}
        args: [doctor, --create-topics, --no-models]
        env:
          {{- range $name, $value := include "podsum.settings" (list . "topics") | fromJson }}
          - {name: {{ quote $name }}, value: {{ toJson $value }}}
          {{- end }}
        {{- with compact (list .Values.existingSecret .Values.topicsJob.existingSecret) }}
        envFrom:
          {{- range . }}
          - secretRef: {name: {{ quote . }}}
          {{- end }}
        {{- end }}
        resources:
          requests: {cpu: 100m, memory: 256Mi}
          limits: {memory: 512Mi}
{{- end }}

{{- if .Values.topicsJob.enabled }}
{{- /* Not a hook: one would run before the service account exists, or wait for workers that wait
for it. A job cannot be changed, so each new spec has a new name. */}}
{{- $spec := include "podsum.topicsJob" . }}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name | trunc 47 | trimAll "-." }}-topics-{{ print .Release.Name $spec | sha256sum | trunc 8 }}
  labels: {{- include "podsum.labels" (list . "topics") | nindent 4 }}
spec: {{- $spec | nindent 2 }}
{{- end }}
