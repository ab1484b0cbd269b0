{{- if .Values.podMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ quote .Release.Name }}
  labels: {{ merge (include "podsum.labels" (list . "monitoring") | fromYaml) .Values.podMonitor.labels | toJson }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      app.kubernetes.io/name: podsum
      app.kubernetes.io/instance: {{ quote .Release.Name }}
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: {{ keys .Values.roles | sortAlpha | toJson }}}
  podMetricsEndpoints:
    - {port: http, path: /metrics, interval: {{ quote .Values.podMonitor.interval }}}
{{- end }}
