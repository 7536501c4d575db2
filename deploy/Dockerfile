# From the repository's root: docker build -f deploy/Dockerfile -t firn .

FROM debian:bookworm-slim AS build
RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates curl git
WORKDIR /source
COPY . .
RUN ./dev package \
 && mkdir /unpacked \
 && tar --extract --file dist/firn-*.tar.gz --directory /unpacked --strip-components 1

FROM debian:bookworm-slim
RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates \
 && rm -rf /var/lib/apt/lists \
 && useradd --uid 10001 firn \
 && install --directory --owner firn /data
COPY --from=build /unpacked /opt/firn
USER 10001
ENV PATH=/opt/firn/bin:$PATH FIRN_DATA=/data
VOLUME /data
EXPOSE 8085
ENTRYPOINT ["firn"]
CMD ["serve", "--host", "0.0.0.0"]
