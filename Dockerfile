FROM node:22-bookworm-slim AS build
# better-sqlite3 is compiled where no prebuilt copy can be fetched.
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates g++ make python3
WORKDIR /opt/spool
COPY . .
RUN npm ci && npm prune --omit=dev --ignore-scripts
# SQLite's sources and the compiler's leavings are most of the package.
RUN cd node_modules/better-sqlite3 && rm -rf deps src && find build -type f ! -name better_sqlite3.node -delete

FROM node:22-bookworm-slim
# Any user id may make its state folder in /state, so that the daemon can run as the workspace's owner.
RUN apt-get update \
  && apt-get install --yes --no-install-recommends bubblewrap ca-certificates git socat \
  && rm -rf /var/lib/apt/lists/* \
  && install -d -m 1777 /state
WORKDIR /opt/spool
COPY --from=build /opt/spool/package.json /opt/spool/LICENSE ./
COPY --from=build /opt/spool/node_modules node_modules
COPY --from=build /opt/spool/migrations migrations
COPY --from=build /opt/spool/examples examples
COPY --from=build /opt/spool/dist dist
RUN chmod +x dist/spool.js && ln -s /opt/spool/dist/spool.js /usr/local/bin/spool

USER node
ENV SPOOL_HOME=/state/spool
WORKDIR /state
EXPOSE 7700
ENTRYPOINT ["spool"]
CMD ["daemon", "run", "--host", "0.0.0.0", "--port", "7700"]
