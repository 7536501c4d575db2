# Firn on PostgreSQL and MinIO, with two workers for COMPUTE_WH. See docs/warehouses.md.
name: firn

x-worker-variables: &worker-variables
  FIRN_CLUSTER_SECRET: ${FIRN_CLUSTER_SECRET:?set it to 16 or more random characters}
  AWS_ACCESS_KEY_ID: firn
  AWS_SECRET_ACCESS_KEY: ${MINIO_PASSWORD:?set it to 8 or more random characters}

x-firn: &firn
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  restart: unless-stopped

services:
  server:
    <<: *firn
    environment:
      <<: *worker-variables
      FIRN_ADMIN_PASSWORD: ${FIRN_ADMIN_PASSWORD:?set the password of ADMIN}
      FIRN_PROVIDER: joined
      FIRN_STORAGE: s3://firn/data
      FIRN_S3_ENDPOINT: http://minio:9000
      FIRN_S3_PRIVATE: "true"
      FIRN_METASTORE: postgresql://firn@postgres/firn
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it to random characters}
    ports:
      - 127.0.0.1:8085:8085
    depends_on:
      postgres:
        condition: service_healthy
      minio:
        condition: service_started

  worker:
    <<: *firn
    command: [worker, --join, "http://server:8085", --warehouse, COMPUTE_WH]
    environment:
      <<: *worker-variables
      FIRN_MEMORY: ${WORKER_MEMORY:-2GB}
    deploy:
      replicas: 2

  postgres:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: firn
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to random characters}
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, firn]
      interval: 2s
      retries: 30
    volumes:
      - metastore:/var/lib/postgresql

  minio:
    image: minio/minio:RELEASE.2025-01-20T14-49-07Z
    restart: unless-stopped
    # A folder is a bucket.
    entrypoint: [sh, -c, mkdir -p /data/firn && exec minio server /data]
    environment:
      MINIO_ROOT_USER: firn
      MINIO_ROOT_PASSWORD: ${MINIO_PASSWORD:?set it to 8 or more random characters}
      MINIO_UPDATE: "off"
    volumes:
      - objects:/data

volumes:
  metastore:
  objects:
