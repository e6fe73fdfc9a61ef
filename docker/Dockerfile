# docker/build.py gathers the build context, with a ready-made Moses in moses/. See docs/docker.md.
ARG BASE_IMAGE=debian:bookworm-slim

FROM ${BASE_IMAGE} AS python
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates libgomp1 python3 python3-venv \
    && rm -rf /var/lib/apt/lists/*

FROM python AS package
RUN apt-get update && apt-get install --yes --no-install-recommends g++ python3-dev
# For example, an index with a CPU build of torch, which is several gigabytes smaller.
ARG PIP_FLAGS=
ENV PATH=/opt/moses-ext/bin:$PATH PIP_NO_CACHE_DIR=1
WORKDIR /source
# The dependencies come first, so that a change of the code does not install them again.
COPY source/pyproject.toml source/constraints.txt ./
RUN python3 -m venv /opt/moses-ext \
    && python -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"], sep="\n")' > /tmp/needs \
    && pip install $PIP_FLAGS --constraint constraints.txt --requirement /tmp/needs
COPY source/ ./
RUN pip install $PIP_FLAGS --no-deps .

FROM python
COPY --from=package /opt/moses-ext /opt/moses-ext
COPY moses/ /opt/moses/
COPY entrypoint.sh /usr/local/bin/entrypoint
# The caller has no account in the image, so HOME and USER stand in for one.
ENV PATH=/opt/moses/bin:/opt/moses-ext/bin:$PATH MOSES_BIN=/opt/moses/bin LANG=C.UTF-8 HOME=/tmp USER=moses-ext
RUN echo /opt/moses/lib > /etc/ld.so.conf.d/zz-moses.conf && ldconfig \
    && { moses-ext doctor || { echo 'This Moses does not work in this base image. See docs/docker.md.' >&2; exit 1; }; }
WORKDIR /data
ENTRYPOINT ["entrypoint"]
CMD ["--help"]
