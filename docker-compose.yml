# docker compose up                              Kafka, the stages, the server and a replay
# docker compose up --scale classify=3           more classifiers
# docker compose --profile gpu up --scale classify=0 --scale neutralize=0
name: unbarb

x-service: &service
  build: {context: ., dockerfile: deploy/Dockerfile}
  environment: &environment
    UNBARB_KAFKA: kafka:29092
  depends_on:
    kafka: {condition: service_healthy}
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  stop_grace_period: 30s

# neutralize fills the review queue, and serve shows it to moderators.
x-queue: &queue
  environment:
    <<: *environment
    UNBARB_REVIEW: ${UNBARB_REVIEW:-/var/lib/unbarb/queue.db}
    UNBARB_MODERATOR_KEYS:  # from your shell or .env, if set there
  volumes: ["review:/var/lib/unbarb"]

services:
  kafka:
    image: apache/kafka:4.1.0
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: INSIDE://:29092,OUTSIDE://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:29092,OUTSIDE://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_TRANSACTION_ABORT_TIMED_OUT_TRANSACTION_CLEANUP_INTERVAL_MS: 1000
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: /opt/kafka/bin/kafka-broker-api-versions.sh --bootstrap-server localhost:29092 > /dev/null
      interval: 10s
      timeout: 10s
      retries: 12

  extract:
    <<: *service
    command: [extract, examples/feed.jsonl, --source, example]
    restart: "no"

  classify:
    <<: *service
    command: [classify]

  classify-gpu: &gpu
    <<: *service
    profiles: [gpu]
    build: {context: ., dockerfile: deploy/Dockerfile, args: {EXTRAS: "kafka,hf,postgres"}}
    command: [classify, --model, "hf:unitary/toxic-bert"]
    read_only: false  # it downloads its model
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

  neutralize:
    <<: [*queue, *service]
    command: [neutralize]

  neutralize-gpu:  # rewrites are checked by the model that flagged them
    <<: [*queue, *gpu]
    command: [neutralize, --model, "hf:unitary/toxic-bert"]

  serve:
    <<: [*queue, *service]
    # The container must listen on all its addresses; only loopback is published.
    command: [serve, --host, 0.0.0.0, --no-auth]
    ports: ["127.0.0.1:8080:8080"]

volumes:
  kafka:
  review:
