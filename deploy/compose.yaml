# Three gateways behind nginx, at http://localhost:8080. docs/cluster.md is the guide.
name: acp-elements

services:
  proxy:
    image: nginx:stable
    ports: ['127.0.0.1:8080:8080']
    volumes: ['./nginx.conf:/etc/nginx/conf.d/default.conf:ro']
    # nginx looks up the gateways' addresses when it starts.
    depends_on:
      gateway: { condition: service_healthy, restart: true }
    restart: unless-stopped

  gateway:
    build: { context: .., dockerfile: deploy/Dockerfile }
    deploy: { replicas: 3 }
    environment:
      PUBLIC_HOST: ${PUBLIC_HOST:-localhost}
      ACP_ELEMENTS_TOKEN: ${ACP_ELEMENTS_TOKEN:?Set it to a long random text}
      DATABASE_URL: postgres://acp:${POSTGRES_PASSWORD:?Set it to random letters and digits}@database/acp
    # For the agents' own settings, such as a model's key.
    env_file: [{ path: agents.env, required: false }]
    volumes:
      - shared:/shared
      - ./gateway.jsonc:/etc/acp-elements/gateway.jsonc:ro
    depends_on:
      database: { condition: service_healthy }
    mem_limit: 8g
    stop_grace_period: 10m
    restart: unless-stopped

  database:
    image: postgres:17
    environment:
      POSTGRES_USER: acp
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ['database:/var/lib/postgresql/data']
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, acp]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  shared:
  database:
