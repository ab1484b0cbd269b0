# podsum on one machine, to try it: see docs/deploy.md. Every port is on loopback only.
name: podsum

x-podsum: &podsum
  build:
    context: .
    args: {VARIANT: cpu}
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment:
    PODSUM_KAFKA_BROKERS: kafka:19092
    PODSUM_S3_BUCKET: podsum
    PODSUM_RECIPE: ${PODSUM_RECIPE:-default}
    AWS_ENDPOINT_URL: http://s3:8333
    AWS_ACCESS_KEY_ID: &key podsum
    AWS_SECRET_ACCESS_KEY: &secret for-local-use-only
    AWS_DEFAULT_REGION: us-east-1
    AWS_EC2_METADATA_DISABLED: "true"

services:
  kafka:
    image: apache/kafka:4.4.0
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INSIDE://:19092,HOST://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1

  s3:
    image: chrislusf/seaweedfs:4.18
    command: [mini, -dir=/data, -admin.ui=false, -webdav=false]
    ports: ["127.0.0.1:8333:8333"]
    volumes: ["s3:/data"]
    environment:
      AWS_ACCESS_KEY_ID: *key
      AWS_SECRET_ACCESS_KEY: *secret

  bucket:
    <<: *podsum
    depends_on: [s3]
    entrypoint:
      - python
      - -c
      - |
        import boto3, botocore.config
        s3 = boto3.client("s3", config=botocore.config.Config(retries={"max_attempts": 10}))
        if all(bucket["Name"] != "podsum" for bucket in s3.list_buckets()["Buckets"]):
            s3.create_bucket(Bucket="podsum")

  worker:
    <<: *podsum
    depends_on:
      kafka: {condition: service_started}
      bucket: {condition: service_completed_successfully}
    restart: unless-stopped
    stop_grace_period: 135s
    ports: ["127.0.0.1:9464:9464"]
    volumes: ["models:/cache", "scratch:/tmp"]
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:9464/readyz")
      start_period: 30m

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    configs:
      - {source: prometheus, target: /etc/prometheus/prometheus.yml}
    volumes: ["./helm/podsum/files/alerts.yaml:/etc/prometheus/alerts.yaml:ro"]

  grafana:
    image: grafana/grafana:12.3.1
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/dashboards/podsum.json
    configs:
      - {source: datasources, target: /etc/grafana/provisioning/datasources/podsum.yaml}
      - {source: dashboards, target: /etc/grafana/provisioning/dashboards/podsum.yaml}
    volumes: ["./helm/podsum/files/dashboard.json:/etc/dashboards/podsum.json:ro"]

configs:
  prometheus:
    content: |
      global: {scrape_interval: 15s, evaluation_interval: 15s}
      rule_files: [alerts.yaml]
      scrape_configs:
        - job_name: podsum
          static_configs: [{targets: ["worker:9464"]}]
  datasources:
    content: |
      apiVersion: 1
      datasources:
        - name: Prometheus
          uid: prometheus
          type: prometheus
          access: proxy
          url: http://prometheus:9090
          isDefault: true
  dashboards:
    content: |
      apiVersion: 1
      providers:
        - {name: podsum, type: file, options: {path: /etc/dashboards}}

volumes: {kafka: {}, s3: {}, models: {}, scratch: {}}
