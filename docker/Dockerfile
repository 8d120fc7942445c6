# Build from the repository's root: docker build -f docker/Dockerfile .
FROM python:3.11-slim AS build
# More packages to install, such as your own plugins.
ARG PLUGINS=""
RUN pip install --no-cache-dir uv && uv venv /opt/modeshift
WORKDIR /source
COPY . .
RUN uv pip install --python /opt/modeshift --no-cache --compile-bytecode ".[production]" $PLUGINS

FROM python:3.11-slim
RUN useradd --create-home --uid 1000 modeshift && install -d -o modeshift /data/files
COPY --from=build /opt/modeshift /opt/modeshift
ENV PATH=/opt/modeshift/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    NUMBA_CACHE_DIR=/home/modeshift/numba
USER modeshift
WORKDIR /home/modeshift
EXPOSE 8000
ENTRYPOINT ["modeshift"]
CMD ["serve", "--host", "0.0.0.0", "--no-worker"]
