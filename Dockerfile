# docker build -t spellplan .
# docker run -e SPELLPLAN_TOKEN -p 2700:2700 --stop-timeout 30 spellplan
FROM python:3.15-slim

COPY pyproject.toml README.md LICENSE /source/
COPY engine /source/engine
COPY signal /source/signal
COPY knowledge /source/knowledge
RUN pip install --no-cache-dir "/source[serve]" && useradd --create-home --uid 10001 spellplan

USER 10001
WORKDIR /home/spellplan
EXPOSE 2700
HEALTHCHECK --start-period=30s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:2700/health')"]
ENTRYPOINT ["spellplan", "serve", "--host", "0.0.0.0"]
