# An image for conf/kubernetes: see docs/fleet.md.
FROM debian:12-slim AS build
COPY . /src
RUN cd /src && ./bootstrap build && strip build/pmcd build/pmcd-top && \
	mkdir -p /share/events && make -C build install-event-files pkgdatadir=/share

FROM debian:12-slim
RUN apt-get update && apt-get install -y --no-install-recommends \
		libbpf1 libcap2 libcrypt1 libcurl3-gnutls libdeflate0 libgnutls30 libisal2 \
		libjansson4 libmicrohttpd12 libncursesw6 libpfm4 libseccomp2 libsystemd0 \
		libyaml-0-2 && \
	rm -rf /var/lib/apt/lists/*
COPY --from=build /src/build/pmcd /src/build/pmcd-top /usr/bin/
COPY --from=build /share/events /usr/share/pmcd/events
EXPOSE 19185
ENTRYPOINT ["/usr/bin/pmcd"]
CMD ["--web.listen-address=:19185"]
