# From the repository's root: docker build -f deploy/Dockerfile -t acp-elements .
FROM node:22-bookworm-slim AS build
WORKDIR /source
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm pack --pack-destination /tmp

FROM node:22-bookworm-slim
# The npm packages of the agents that gateway.jsonc names.
ARG AGENTS="opencode-ai"
RUN apt-get update \
  && apt-get install -y --no-install-recommends bubblewrap ca-certificates git tini \
  && rm -rf /var/lib/apt/lists/*
WORKDIR /opt/gateway
COPY --from=build /tmp/acp-elements-*.tgz ./
RUN npm install --prefix . ./acp-elements-*.tgz pg@8 $AGENTS && npm cache clean --force
COPY deploy/gateway.jsonc /etc/acp-elements/gateway.jsonc

# Every gateway mounts the same volume at /shared.
RUN install -d -o node -g node /shared /shared/data /shared/home /shared/workspaces
ENV PATH=/opt/gateway/node_modules/.bin:$PATH HOME=/shared/home
USER 1000:1000
EXPOSE 8787
HEALTHCHECK --interval=5s CMD ["node", "-e", "fetch('http://127.0.0.1:8787/ready').then((r) => process.exit(r.ok ? 0 : 1))"]
# tini reaps the processes that agents leave behind, and passes SIGTERM to the gateway alone.
ENTRYPOINT ["tini", "--", "acp-elements"]
CMD ["serve", "--config", "/etc/acp-elements/gateway.jsonc"]
