# From the repository's root: docker build -f deploy/Dockerfile -t firn .

FROM debian:bookworm-slim AS build
RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates curl git
ENV XDG_CACHE_HOME=/opt
WORKDIR /source
COPY . .
RUN ./dev build firn && deploy/collect.sh build/release/firn /opt/firn/toolchain-*/ /image

FROM debian:bookworm-slim
RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates \
 && rm -rf /var/lib/apt/lists \
 && useradd --uid 10001 firn \
 && install --directory --owner firn /data
COPY --from=build /image /
USER 10001
ENV FIRN_DATA=/data
VOLUME /data
EXPOSE 8085
ENTRYPOINT ["firn"]
CMD ["serve", "--host", "0.0.0.0"]
