# From the repository's root: docker build -f docker/Dockerfile -t rewardtune .
FROM python:3.11-slim AS build

# On x86-64, PyPI's torch brings its own CUDA libraries, and runs with or without a GPU.
# For a much smaller image without them, give the address of PyTorch's index of CPU wheels.
ARG TORCH_INDEX=""
ENV PATH=/opt/rewardtune/bin:$PATH PIP_NO_CACHE_DIR=1
RUN python -m venv /opt/rewardtune \
    && pip install ${TORCH_INDEX:+--index-url "$TORCH_INDEX"} torch torchvision

WORKDIR /source
COPY pyproject.toml README.md LICENSE NOTICE ./
COPY rewardtune rewardtune
COPY api api
COPY search_service search_service
COPY trainer trainer
RUN pip install '.[dicom,progressive]'


FROM python:3.11-slim

# The user must be able to read the X-rays that are mounted.
ARG UID=1000
RUN useradd --no-log-init --create-home --uid "$UID" rewardtune \
    && install -d -m 700 -o rewardtune /var/lib/rewardtune /var/cache/rewardtune
COPY --from=build /opt/rewardtune /opt/rewardtune

ENV PATH=/opt/rewardtune/bin:$PATH \
    REWARDTUNE_HOME=/var/lib/rewardtune \
    XDG_CACHE_HOME=/var/cache/rewardtune
# On a GPU torch would compile some kernels, and this image has no C compiler.
ENV TORCH_DISABLE_NATIVE_JIT=1
USER $UID
WORKDIR /home/rewardtune
VOLUME ["/var/lib/rewardtune", "/var/cache/rewardtune"]
EXPOSE 8000
HEALTHCHECK --start-period=60s CMD ["python", "-c", "from http.client import HTTPConnection; c = HTTPConnection('127.0.0.1', 8000); c.request('GET', '/api/v1/health'); assert c.getresponse().status == 200"]
ENTRYPOINT ["rewardtune"]
CMD ["serve", "--host", "0.0.0.0"]
