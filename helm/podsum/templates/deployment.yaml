{{- range $role, $own := .Values.roles }}
{{- $component := list $ $role }}
{{- $settings := include "podsum.settings" $component | fromJson }}
{{- $resources := deepCopy ($own.resources | default dict) }}
{{- $tolerations := $own.tolerations | default list }}
{{- if $own.gpus }}
  {{- $resources = merge $resources (dict "limits" (dict $.Values.gpu.resource $own.gpus)) }}
  {{- $tolerations = concat $tolerations $.Values.gpu.tolerations }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $.Release.Name }}-{{ $role }}
  labels: {{- include "podsum.labels" $component | nindent 4 }}
spec:
  {{- if not $.Values.keda.enabled }}
  replicas: {{ dig "replicas" 1 $own }}
  {{- end }}
  progressDeadlineSeconds: {{ int $.Values.loadSeconds }}
  {{- if $own.gpus }}
  strategy: # there may be no spare GPU for the new pod
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  {{- end }}
  selector:
    matchLabels: {{- include "podsum.selector" $component | nindent 6 }}
  template:
    metadata:
      labels: {{ merge (include "podsum.selector" $component | fromYaml) $.Values.podLabels | toJson }}
      annotations: {{ toJson $.Values.podAnnotations }}
    spec:
      {{- include "podsum.pod" $ | nindent 6 }}
      terminationGracePeriodSeconds: {{ add (ceil $settings.PODSUM_DRAIN_S) 15 }}
      {{- if and $own.gpus $.Values.gpu.runtimeClassName }}
      runtimeClassName: {{ quote $.Values.gpu.runtimeClassName }}
      {{- end }}
      tolerations: {{ toJson $tolerations }}
      nodeSelector: {{ toJson ($own.nodeSelector | default dict) }}
      affinity: {{ toJson ($own.affinity | default dict) }}
      containers:
        - name: worker
          {{- include "podsum.container" $ | nindent 10 }}
          args: [worker, --role, {{ $role }}]
          env:
            {{- range $name, $value := $settings }}
            - {name: {{ quote $name }}, value: {{ toJson $value }}}
            {{- end }}
            {{- $cores := ternary "limits" "requests" (not (empty (dig "limits" "cpu" "" $resources))) }}
            {{- if and (dig $cores "cpu" "" $resources) (not $settings.OMP_NUM_THREADS) }}
            - name: OMP_NUM_THREADS # or PyTorch starts a thread for each of the node's cores
              valueFrom:
                resourceFieldRef: {resource: {{ $cores }}.cpu, divisor: "1"}
            {{- end }}
          {{- with $.Values.existingSecret }}
          envFrom:
            - secretRef: {name: {{ quote . }}}
          {{- end }}
          ports:
            - {name: http, containerPort: {{ $settings.PODSUM_HTTP_PORT }}}
          # /healthz answers while models download and load, so no probe cuts that short.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 30
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources: {{ toJson $resources }}
{{- end }}
