# From the repository's root: docker build -f deploy/Dockerfile -t artifactd:0.3.0 .
FROM python:3.13-slim AS build
WORKDIR /src
COPY pyproject.toml README.md ./
COPY requirements/dev.txt constraints.txt
COPY server server
COPY stubs/python stubs/python
RUN python -m venv /opt/artifactd \
 && /opt/artifactd/bin/pip install --no-cache-dir --constraint constraints.txt ".[otel]"

FROM python:3.13-slim
COPY --from=build /opt/artifactd /opt/artifactd
ENV PATH=/opt/artifactd/bin:$PATH \
    ARTIFACTD_LISTEN=[::]:50051 \
    ARTIFACTD_ARTIFACT_ROOT=/store
USER 65532:65532
EXPOSE 50051
# It refuses to start until it is given TLS and credentials, or --trust-network.
ENTRYPOINT ["artifactd"]
CMD ["serve"]
