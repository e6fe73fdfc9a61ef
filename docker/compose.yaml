# The whole job in a container, on the files of the folder DATA. Make the image first, with `make docker-image`.
#   DATA=$PWD docker compose -f docker/compose.yaml run --rm moses-ext doctor
services:
  moses-ext:
    image: ${IMAGE:-moses-ext}
    pull_policy: never
    init: true
    network_mode: none
    volumes: &data
      - type: bind
        source: ${DATA:?Set DATA to the absolute path of the folder with your files}
        target: /data
  # The model in DATA/model as a server, which only this machine reaches. It takes corrections if there is a key.
  #   DATA=$PWD MOSES_EXT_API_KEY=... docker compose -f docker/compose.yaml up serve
  serve:
    image: ${IMAGE:-moses-ext}
    pull_policy: never
    init: true
    command: ["serve", "${MODEL:-model}", "--host", "0.0.0.0"]
    environment:
      - MOSES_EXT_API_KEY
    ports:
      - "127.0.0.1:${PORT:-5000}:5000"
    volumes: *data
    healthcheck:
      test: ["CMD", "python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:5000/health')"]
      start_period: 60s
