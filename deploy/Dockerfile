# Not built by the project's checks, which have no container engine.
# From the top of the checkout: docker build --file deploy/Dockerfile --tag memoryportal .

FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/memoryportal \
    && /opt/memoryportal/bin/pip install --no-cache-dir --constraint constraints.txt '.[postgres]'

FROM python:3.11-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git openssh-client tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --home-dir /data memoryportal \
    && install --directory --owner memoryportal --mode 700 /data
COPY --from=build /opt/memoryportal /opt/memoryportal
ENV PATH=/opt/memoryportal/bin:$PATH MEMORYPORTAL_HOME=/data
USER memoryportal
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=60s \
    CMD ["python", "-c", "from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/readyz')"]
# tini collects the git processes that a fetch leaves behind when it times out.
ENTRYPOINT ["tini", "--", "memoryportal"]
CMD ["serve", "--host", "0.0.0.0"]
