FROM node:24-slim AS build
WORKDIR /source
COPY . .
RUN npm ci --ignore-scripts && npm run build && npm pack --ignore-scripts

FROM node:24-slim
COPY --from=build /source/weft-*.tgz /tmp/
RUN apt-get update \
 && apt-get install -y --no-install-recommends bubblewrap ca-certificates git \
 && rm -rf /var/lib/apt/lists/* \
 && npm install --global --ignore-scripts /tmp/weft-*.tgz \
 && install -d -o node /data
USER node
ENV WEFT_HOST=0.0.0.0 WEFT_DATA_DIR=/data
VOLUME /data
EXPOSE 3000
CMD ["weft"]
