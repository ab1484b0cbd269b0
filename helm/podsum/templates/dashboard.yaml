{{- if .Values.dashboard.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-dashboard
  labels: {{ merge (include "podsum.labels" (list . "monitoring") | fromYaml) .Values.dashboard.labels | toJson }}
  annotations: {{ toJson .Values.dashboard.annotations }}
data:
  podsum.json: {{ .Files.Get "files/dashboard.json" | toJson }}
{{- end }}
