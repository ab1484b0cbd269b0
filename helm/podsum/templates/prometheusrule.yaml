{{- if .Values.prometheusRule.enabled }}
{{- $options := .Values.prometheusRule }}
{{- $text := .Files.Get "files/alerts.yaml" }}
{{- $text = replace `job=~".+"` (printf `namespace=%q, job="podsum"` .Release.Namespace) $text }}
{{- $text = replace "docs/runbook.md" ($options.runbookUrl | default "docs/runbook.md") $text }}
{{- $spec := fromYaml $text }}
{{- $threshold := `([<>]=?\s*)[0-9.]+\s*$` }}
{{- $names := list }}
{{- range $group := $spec.groups }}
  {{- $kept := list }}
  {{- range $rule := $group.rules }}
    {{- $names = append $names $rule.alert }}
    {{- $own := get $options.alerts $rule.alert | default dict }}
    {{- if hasKey $own "threshold" }}
      {{- if not (regexMatch $threshold $rule.expr) }}
        {{- fail (printf "prometheusRule.alerts: %s has no threshold" $rule.alert) }}
      {{- end }}
      {{- $_ := set $rule "expr" (regexReplaceAll $threshold $rule.expr (print "${1}" $own.threshold)) }}
    {{- end }}
    {{- if dig "enabled" true $own }}
      {{- $kept = append $kept (mergeOverwrite $rule (pick $own "for" "labels")) }}
    {{- end }}
  {{- end }}
  {{- $_ := set $group "rules" $kept }}
{{- end }}
{{- range $name, $_ := $options.alerts }}
  {{- if not (has $name $names) }}
    {{- fail (printf "prometheusRule.alerts: there is no %s; choose from %s" $name (join ", " $names)) }}
  {{- end }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ quote .Release.Name }}
  labels: {{ merge (include "podsum.labels" (list . "monitoring") | fromYaml) $options.labels | toJson }}
spec: {{- toYaml $spec | nindent 2 }}
{{- end }}
