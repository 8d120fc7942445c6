# Start with docker/up, which first writes the secrets to docker/.env. Any MODESHIFT_* variable can be added there.
name: modeshift

x-modeshift: &modeshift
  build:
    context: ..
    dockerfile: docker/Dockerfile
    args:
      PLUGINS: ${PLUGINS:-}
  init: true
  restart: unless-stopped
  stop_grace_period: 20s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file: .env
  environment:
    MODESHIFT_PRODUCTION: "true"
    MODESHIFT_DATABASE_URL: postgres://modeshift:${POSTGRES_PASSWORD:?run docker/up}@postgres/modeshift
    MODESHIFT_REDIS_URL: redis://:${REDIS_PASSWORD:?run docker/up}@redis/0
    MODESHIFT_FILES: /data/files
  volumes: ["files:/data/files"]

services:
  proxy:
    image: caddy:2
    restart: unless-stopped
    ports: ["${LISTEN:-127.0.0.1}:80:80", "${LISTEN:-127.0.0.1}:443:443"]
    environment:
      MODESHIFT_URL: ${MODESHIFT_URL:?run docker/up}
      MODESHIFT_TLS: ${MODESHIFT_TLS:-internal}
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro", "certificates:/data"]
    depends_on:
      web: {condition: service_healthy}
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:2019/config/"]

  web:
    <<: *modeshift
    command: [serve, --host, 0.0.0.0, --no-worker]
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      start_period: 2m

  worker:
    <<: *modeshift
    command: [worker]
    deploy:
      replicas: ${WORKERS:-2}
    depends_on:
      web: {condition: service_healthy}
    healthcheck:
      test: [CMD, modeshift, manage, worker_alive]
      interval: 30s
      start_period: 1m

  postgres:
    image: postgres:17
    restart: unless-stopped
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: modeshift
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, modeshift]
      interval: 5s
      start_period: 1m

  # Redis holds nothing that must last: jobs are rows in PostgreSQL.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s

volumes:
  certificates:
  database:
  files:
