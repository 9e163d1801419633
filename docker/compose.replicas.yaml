# Two replicas behind nginx. The folder TLS holds certificate.pem and key.pem.
#   TRACES=/path/to/traces TLS=/path/to/tls docker compose -f compose.replicas.yaml up --detach
name: tracehub-replicas

x-replica: &replica
  image: tracehub
  pull_policy: never
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-traces: &traces ${TRACES:?name the folder of traces to serve}:/traces:ro

services:
  replica1:
    <<: *replica
    build:
      context: ..
      dockerfile: docker/Dockerfile
    volumes: [*traces, "data:/data", "cache1:/cache"]

  replica2:
    <<: *replica
    volumes: [*traces, "data:/data", "cache2:/cache"]

  proxy:
    image: docker.io/library/nginx:stable-alpine
    restart: unless-stopped
    read_only: true
    tmpfs: [/run]
    security_opt: ["no-new-privileges:true"]
    ports: ["${PORT:-8443}:8443"]
    volumes:
      - ./nginx.conf:/etc/nginx/nginx.conf:ro
      - ${TLS:?name the folder of certificate.pem and key.pem}:/etc/tracehub/tls:ro
    # nginx looks the replicas' addresses up once, so it restarts when compose replaces one.
    depends_on:
      replica1: {condition: service_healthy, restart: true}
      replica2: {condition: service_healthy, restart: true}

volumes:
  data:
  cache1:
  cache2:
