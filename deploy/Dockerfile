# From the repository's root: docker build -f deploy/Dockerfile -t spark-core:0.1.0 .
# Drivers outside the cluster need the same Python, to its last digit.
ARG PYTHON=3.12

FROM python:${PYTHON} AS build
COPY . /source
RUN pip wheel --no-deps --wheel-dir /wheels /source

FROM python:${PYTHON}-slim
# Older KubeRay operators probe a node with wget.
RUN apt-get update && apt-get install -y --no-install-recommends wget && rm -rf /var/lib/apt/lists/*
COPY --from=build /wheels /wheels
RUN pip install --no-cache-dir "$(ls /wheels/*.whl)[all]" && useradd --create-home spark
USER spark
WORKDIR /home/spark
# Without this file a head asks cloud metadata addresses, even with usage reports off.
RUN echo "{}" > ray_bootstrap_config.yaml
ENV RAY_USAGE_STATS_ENABLED=0
