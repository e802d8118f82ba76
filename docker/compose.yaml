# A coordinator, a Ray head and workers on one machine. See docs/operations.md.
name: rewardtune

x-node: &node
  build:
    context: ..
    dockerfile: docker/Dockerfile
    args:
      TORCH_INDEX: ${TORCH_INDEX:-}
      UID: ${DATA_UID:-1000}
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  shm_size: 256m
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  environment: &ray-access
    RAY_AUTH_MODE: token
    RAY_AUTH_TOKEN: ${RAY_AUTH_TOKEN:?set it to a long secret}
  volumes:
    - &home home:/var/lib/rewardtune
    - &cache cache:/var/cache/rewardtune

x-after-the-head: &after-the-head
  ray-head:
    condition: service_healthy

services:
  # Its health check is the image's own.
  coordinator:
    <<: *node
    command: [serve, --host, 0.0.0.0, --ray-address, "ray-head:6379", --data-folder, /data]
    depends_on: *after-the-head
    environment:
      <<: *ray-access
      REWARDTUNE_TOKEN:
      REWARDTUNE_ALLOWED_HOSTS:
      REWARDTUNE_CPUS_PER_TRIAL:
      REWARDTUNE_GPUS_PER_TRIAL:
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - *home
      - *cache
      - type: bind
        source: ${DATA_FOLDER:?set it to the absolute path of the folder that holds your datasets}
        target: /data
        read_only: true

  # Whoever reaches Ray with its token can run code, so none of its ports is published.
  ray-head:
    <<: *node
    command: [cluster, head, --host, ray-head]
    healthcheck:
      test: [CMD, python, -c, "import socket; socket.create_connection(('ray-head', 6379))"]
      interval: 10s
      start_period: 60s

  worker:
    <<: *node
    command: [cluster, join, "ray-head:6379", --cpus, "${WORKER_CPUS:-1}"]
    depends_on: *after-the-head
    healthcheck:
      test: [CMD-SHELL, "grep -qsx raylet /proc/[0-9]*/comm"]
      start_period: 60s
    deploy:
      replicas: ${WORKERS:-2}

volumes:
  home:
  cache:
