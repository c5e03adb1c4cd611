# bin/release && podman build -f Containerfile -t fenceline target/release
ARG BASE=debian:12-slim
FROM $BASE

# Further Debian packages, such as fence-agents, or what your exec programs need.
ARG PACKAGES=ipmitool
# The programs that fence agents run. Debian's fence-agents depends on none of them.
ARG AGENT_PROGRAMS="amtterm gnutls-bin inetutils-telnet ipmitool openssh-client powerman sg3-utils snmp"
RUN --mount=type=bind,target=/release \
    case " $PACKAGES " in *" fence-agents "*) PACKAGES="$PACKAGES $AGENT_PROGRAMS" ;; esac \
    && apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        /release/fenceline_*_all.deb ca-certificates tini $PACKAGES \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /var/lib/fenceline --no-create-home fenceline \
    && install -d -m 700 -o fenceline -g fenceline /var/lib/fenceline

USER 10001:10001
EXPOSE 8420
# tini reaps what drivers' programs leave behind, which a JVM as process 1 would not.
ENTRYPOINT ["tini", "--", "fenceline"]
CMD ["--help"]
