# Build the Dockerfile, push it to your registry, and name it here.
image: podsum:0.1.0
imagePullSecrets: []

# Variables for every pod: any setting in docs/service.md, or one of boto3's.
env:
  PODSUM_KAFKA_BROKERS: kafka:9092
  PODSUM_S3_BUCKET: podsum

# A Secret whose keys become variables, such as AWS_SECRET_ACCESS_KEY. `env` wins over it.
existingSecret: ""

# An account of yours, or the name of the one to create (by default the release's).
serviceAccountName: ""
serviceAccount:
  create: false
  annotations: {} # such as eks.amazonaws.com/role-arn

# How long running jobs get to finish when a pod is stopped.
drainSeconds: 120
# How long a new pod may take to download and load its models before a rollout counts as failed.
loadSeconds: 1800

# A deployment for each of stage, summarize and all. Set one to null to leave it out.
# Each also takes env, nodeSelector, tolerations and affinity.
roles:
  stage:
    replicas: 1 # with KEDA, the least
    maxReplicas: 12 # with KEDA; more than a topic's partitions would idle
    gpus: 0
    resources:
      requests: {cpu: "2", memory: 4Gi}
  summarize:
    replicas: 1
    maxReplicas: 12
    gpus: 0
    resources:
      requests: {cpu: "2", memory: 5Gi}

# For the roles that have gpus.
gpu:
  resource: nvidia.com/gpu
  runtimeClassName: ""
  tolerations:
    - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}

modelCache:
  # A ReadWriteMany claim that keeps downloads for all pods. Without one, each pod downloads its
  # own. An image with baked models needs neither.
  existingClaim: ""

# For certificates and recipe files.
volumes: []
volumeMounts: []

podAnnotations: {}
podLabels: {}
podSecurityContext:
  runAsNonRoot: true
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}

# A job that creates the topics and checks the broker and the bucket.
topicsJob:
  enabled: true
  existingSecret: "" # read after the other, for a Kafka user who may create topics

disruptionBudget:
  enabled: true
  maxUnavailable: 1 # of each role; or a share, such as 10%

keda:
  enabled: false
  # Unfinished episodes for each worker, the running one among them.
  uploadsPerWorker: 4
  backfillPerWorker: 50
  # How long the need must stay low before a worker goes.
  scaleDownSeconds: 900
  # Your own TriggerAuthentication, which a private CA or a client certificate needs.
  triggerAuthentication: ""

# These two need the Prometheus operator. `labels` are those that your Prometheus selects by.
podMonitor:
  enabled: false
  labels: {}
  interval: 30s
prometheusRule:
  enabled: false
  labels: {}
  # Where your copy of docs/runbook.md is served.
  runbookUrl: ""
  # By an alert's name in files/alerts.yaml: threshold, for, labels, or enabled: false.
  alerts: {}

# A ConfigMap for Grafana's dashboard sidecar.
dashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}
  annotations: {}
