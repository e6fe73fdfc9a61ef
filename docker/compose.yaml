# The whole job in a container, on the files of the folder DATA. Make the image first, with `make docker-image`.
#   DATA=$PWD docker compose -f docker/compose.yaml run --rm moses-ext doctor
services:
  moses-ext:
    image: ${IMAGE:-moses-ext}
    pull_policy: never
    init: true
    network_mode: none
    volumes:
      - type: bind
        source: ${DATA:?Set DATA to the absolute path of the folder with your files}
        target: /data
