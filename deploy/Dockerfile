# docker build -f deploy/Dockerfile -t unbarb .
# For a GPU: add --build-arg EXTRAS=kafka,hf,postgres
FROM python:3.11-slim AS build
ARG EXTRAS=kafka,avro,serve,postgres,parquet,x,reddit,bluesky
COPY . /source
RUN python -m venv /opt/unbarb \
 && /opt/unbarb/bin/pip install --no-cache-dir --constraint /source/constraints.txt "/source[${EXTRAS}]"

FROM python:3.11-slim
RUN useradd --uid 10001 --create-home unbarb \
 && install --directory --owner unbarb --mode 700 /var/lib/unbarb
COPY --from=build /opt/unbarb /opt/unbarb
COPY examples/feed.jsonl /home/unbarb/examples/feed.jsonl
ENV PATH=/opt/unbarb/bin:$PATH
USER 10001
WORKDIR /home/unbarb
ENTRYPOINT ["unbarb"]
