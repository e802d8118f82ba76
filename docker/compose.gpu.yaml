# Adds NVIDIA GPUs to compose.yaml.
services:
  # It extracts features and pretrains.
  coordinator:
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}

  # Docker would give every replica the same GPUs. So one worker takes all, and Ray deals them out.
  worker:
    command: [cluster, join, "ray-head:6379"]
    deploy:
      replicas: 1
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: all, capabilities: [gpu]}
