# One server, on this machine's loopback: TRACES=/path/to/traces docker compose up --detach
name: tracehub

services:
  tracehub:
    image: tracehub
    pull_policy: never
    build:
      context: ..
      dockerfile: docker/Dockerfile
    restart: unless-stopped
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    ports: ["127.0.0.1:${PORT:-8080}:8080"]
    volumes:
      - ${TRACES:?name the folder of traces to serve}:/traces:ro
      - data:/data
      - cache:/cache

volumes:
  data:
  cache:
