# `docker compose up` runs the daemon; `--profile team` adds the team store. See docs/service.md.
name: spool

x-spool: &spool
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-health: &health
  interval: 30s
  timeout: 10s
  start_period: 30s

services:
  daemon:
    <<: *spool
    user: ${SPOOL_UID:-1000}:${SPOOL_GID:-1000}
    ports: ["127.0.0.1:${SPOOL_PORT:-7700}:7700"]
    # At the same path as on the host, so that a client there and the daemon mean the same folder.
    working_dir: ${SPOOL_WORKSPACE:-${PWD}}
    volumes:
      - state:/state
      - type: bind
        source: ${SPOOL_WORKSPACE:-${PWD}}
        target: ${SPOOL_WORKSPACE:-${PWD}}
    environment: [OPENAI_API_KEY, OPENAI_BASE_URL, ANTHROPIC_API_KEY, ANTHROPIC_BASE_URL]
    healthcheck:
      <<: *health
      test: [CMD, spool, daemon, status]

  team:
    <<: *spool
    profiles: [team]
    command: [team, serve, --host, 0.0.0.0, --port, "7701"]
    read_only: true
    ports: ["127.0.0.1:${SPOOL_TEAM_PORT:-7701}:7701"]
    networks: [team, database]
    environment:
      DATABASE_URL: postgres://spool@postgres/spool
      PGPASSWORD: ${POSTGRES_PASSWORD:-}
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      <<: *health
      test: [CMD, node, -e, "fetch('http://127.0.0.1:7701/v1/health').then(({ ok }) => process.exit(ok ? 0 : 1))"]

  postgres:
    profiles: [team]
    image: postgres:18-alpine
    restart: unless-stopped
    networks: [database]
    environment:
      POSTGRES_USER: spool
      # PostgreSQL refuses to start without one. Requiring it here would also stop a plain `docker compose up`.
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      <<: *health
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, spool]

# The daemon runs what agents ask for, so it shares no network with the database.
networks:
  team:
  database: { internal: true }

volumes:
  state:
  postgres:
