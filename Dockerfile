# A podsum worker. docs/deploy.md describes the build arguments.
FROM python:3.12-slim AS libraries
RUN pip install --no-cache-dir 'uv>=0.14,<0.15' && uv venv /opt/podsum
ENV UV_PYTHON=/opt/podsum/bin/python UV_NO_CACHE=1 UV_COMPILE_BYTECODE=1
WORKDIR /source
COPY pyproject.toml constraints.txt ./
# `cuda` runs with or without a GPU. `cpu` leaves out NVIDIA's libraries.
# CTranslate2, which runs Whisper, loads cuBLAS 12, and PyTorch brings only cuBLAS 13.
ARG VARIANT=cuda
RUN case "$VARIANT" in \
      cpu) export UV_TORCH_BACKEND=cpu ;; \
      cuda) uv pip install --target /opt/podsum/cuda12 'nvidia-cublas-cu12>=12.8' ;; \
      *) echo "VARIANT must be cpu or cuda" >&2; exit 1 ;; \
    esac && uv pip install -c constraints.txt -r pyproject.toml

FROM libraries AS build
COPY README.md LICENSE ./
COPY podsum podsum
COPY streams streams
# openSMILE's licence bars product use, so its extra is off: --build-arg EXTRAS='[smile]'.
ARG EXTRAS=""
RUN uv pip install -c constraints.txt ".${EXTRAS}"

FROM python:3.12-slim
RUN useradd --uid 10001 --user-group --home-dir /tmp podsum && install -d -o podsum /cache /models
COPY --from=build /opt/podsum /opt/podsum
USER 10001

# The recipes whose models are baked in, such as "default extractive". They lie in /models, where
# no volume hides them. Without any, models download into /cache.
ARG BAKE=""
ARG VARIANT=cuda
ARG MODELS=${BAKE:+/models}
ENV PATH=/opt/podsum/bin:$PATH \
    LD_LIBRARY_PATH=/opt/podsum/cuda12/nvidia/cublas/lib \
    HF_HOME=${MODELS:-/cache}/huggingface \
    PODSUM_CACHE_DIR=${MODELS:-/cache}/podsum \
    PODSUM_HTTP_HOST=0.0.0.0
RUN if [ -n "$BAKE" ]; then podsum download $BAKE --for cpu --for "$VARIANT"; fi
ENV HF_HUB_OFFLINE=${BAKE:+1}

EXPOSE 9464
ENTRYPOINT ["podsum"]
CMD ["worker"]
