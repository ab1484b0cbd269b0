{{- if .Values.disruptionBudget.enabled }}
{{- range $role, $_ := .Values.roles }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $.Release.Name }}-{{ $role }}
  labels: {{- include "podsum.labels" (list $ $role) | nindent 4 }}
spec:
  maxUnavailable: {{ toJson $.Values.disruptionBudget.maxUnavailable }}
  selector:
    matchLabels: {{- include "podsum.selector" (list $ $role) | nindent 6 }}
{{- end }}
{{- end }}
