{{- if .Values.keda.enabled }}
{{- $keda := .Values.keda }}
{{- $inboxes := dict "stage" (list "episodes") "summarize" (list "staged") "all" (list "episodes" "staged") }}
{{- $mechanisms := dict "PLAIN" "plaintext" "SCRAM-SHA-256" "scram_sha256" "SCRAM-SHA-512" "scram_sha512" }}
{{- range $role, $own := .Values.roles }}
{{- $name := printf "%s-%s" $.Release.Name $role }}
{{- $settings := include "podsum.settings" (list $ $role) | fromJson }}
{{- $protocol := upper ($settings.PODSUM_KAFKA_SECURITY_PROTOCOL | default "") }}
{{- $sasl := hasPrefix "SASL" $protocol }}
{{- if and (or $settings.PODSUM_KAFKA_CA_FILE $settings.PODSUM_KAFKA_CERT_FILE) (not $keda.triggerAuthentication) }}
  {{- fail "KEDA cannot read a pod's certificate files: set keda.triggerAuthentication" }}
{{- end }}
{{- $least := dig "replicas" 1 $own | int }}
{{- $most := $own.maxReplicas | default 12 | int }}
{{- if gt $least $most }}
  {{- fail (printf "roles.%s.replicas is above its maxReplicas" $role) }}
{{- end }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: {{ $name }}
  labels: {{- include "podsum.labels" (list $ $role) | nindent 4 }}
spec:
  scaleTargetRef: {name: {{ $name }}}
  minReplicaCount: {{ $least }}
  maxReplicaCount: {{ $most }}
  cooldownPeriod: {{ int $keda.scaleDownSeconds }}
  advanced:
    horizontalPodAutoscalerConfig:
      name: {{ $name }}
      # Each step moves partitions, and a job on a moved partition starts again. So steps are few.
      behavior:
        scaleUp:
          stabilizationWindowSeconds: 60
          policies:
            - {type: Percent, value: 100, periodSeconds: 180}
            - {type: Pods, value: 4, periodSeconds: 180}
        scaleDown:
          stabilizationWindowSeconds: {{ int $keda.scaleDownSeconds }}
          policies:
            - {type: Percent, value: 25, periodSeconds: 300}
            - {type: Pods, value: 1, periodSeconds: 300}
  triggers:
    {{- range $inbox := get $inboxes $role }}
    {{- range $lane, $lag := dict "" $keda.uploadsPerWorker ".backfill" $keda.backfillPerWorker }}
    - type: kafka
      metadata:
        bootstrapServersFromEnv: PODSUM_KAFKA_BROKERS
        consumerGroup: {{ $settings.PODSUM_KAFKA_GROUP | default "podsum" | quote }}
        topic: {{ printf "%s.%s%s" ($settings.PODSUM_KAFKA_TOPIC_PREFIX | default "podsum") $inbox $lane | quote }}
        lagThreshold: {{ int $lag | quote }}
        offsetResetPolicy: earliest
        version: 2.1.0 # the oldest protocol that Kafka 4 supports
        {{- if hasSuffix "SSL" $protocol }}
        tls: enable
        {{- end }}
        {{- if $sasl }}
        sasl: {{ get $mechanisms (upper ($settings.PODSUM_KAFKA_SASL_MECHANISM | default "PLAIN")) }}
        {{- end }}
      {{- if or $keda.triggerAuthentication $sasl }}
      authenticationRef: {name: {{ $keda.triggerAuthentication | default $name | quote }}}
      {{- end }}
    {{- end }}
    {{- end }}
{{- if and $sasl (not $keda.triggerAuthentication) }}
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: {{ $name }}
  labels: {{- include "podsum.labels" (list $ $role) | nindent 4 }}
spec:
  env:
    - {parameter: username, name: PODSUM_KAFKA_USERNAME, containerName: worker}
    - {parameter: password, name: PODSUM_KAFKA_PASSWORD, containerName: worker}
{{- end }}
{{- end }}
{{- end }}
