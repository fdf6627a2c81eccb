# Build from the repository's root:
#   docker build -f deploy/argocd/Dockerfile --build-arg ARGOCD_IMAGE=<your repo server's image> -t karplint .
# helm and kustomize come from that image, so the plugin renders as your Argo CD does.
ARG ARGOCD_IMAGE
FROM ${ARGOCD_IMAGE} AS argocd

FROM python:3.12-slim
COPY --from=argocd /usr/local/bin/helm /usr/local/bin/kustomize /usr/local/bin/
COPY pyproject.toml README.md NOTICE /src/
COPY deploy/locked /src/locked
COPY karplint /src/karplint
COPY rules /src/rules
COPY schemas /src/schemas
RUN python -m venv /src/build \
 && /src/build/bin/pip install --no-cache-dir --require-hashes --only-binary=:all: -r /src/locked/build.txt \
 && /src/build/bin/python -m build --no-isolation --wheel /src \
 && pip install --no-cache-dir --require-hashes --only-binary=:all: -r /src/locked/runtime.txt \
 && pip install --no-cache-dir --no-index /src/dist/*.whl \
 && rm -r /src
COPY deploy/argocd/plugin.yaml deploy/argocd/karplint.yaml /home/argocd/cmp-server/config/
# The root file system is read-only, and helm wants a home.
ENV HOME=/tmp
USER 999
ENTRYPOINT ["/var/run/argocd/argocd-cmp-server"]
