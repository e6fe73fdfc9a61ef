"""`serve`: the HTTP application, and the server that runs it."""

import socket
from ipaddress import ip_address
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from moses_ext.decoders.base import DecoderOptions
from moses_ext.errors import InputError, MosesExtError
from moses_ext.serving.libretranslate import LibreTranslate
from moses_ext.serving.limits import MAX_CONNECTIONS, status_of
from moses_ext.serving.live_model import LiveModel, Served
from moses_ext.serving.service import Service
from moses_ext.serving.xml_rpc import MosesServer
from moses_ext.util.blas import one_blas_thread
from moses_ext.util.parallel import thread_count
from moses_ext.util.progress import log

_MOST_THREADS_BY_DEFAULT = 8  # each may have a process with its own memory
_SECONDS_TO_FINISH = 10
# Clients keep a connection for their next request, and some fail if the server closes it at that moment.
_IDLE_SECONDS = 75


def serve(folder: Path, options: DecoderOptions, host: str, port: int, glossary: Path | None, key: str | None) -> None:
    """Until Ctrl-C or SIGTERM. Port 0 takes a free one, which is logged."""
    if options.scheduler:
        raise InputError("`serve` translates on this machine. Leave out --scheduler.")
    with _listening(host, port) as listener:
        live = LiveModel(Served(folder.absolute(), options, glossary and glossary.absolute()))
        engine, _ = live.current()
        threads = options.threads or min(thread_count(None), _MOST_THREADS_BY_DEFAULT)
        service = Service(live, threads if engine.embedded else 1, key)
        config = uvicorn.Config(
            application(service),
            log_level="warning",
            lifespan="off",
            ws="none",
            limit_concurrency=MAX_CONNECTIONS,
            timeout_keep_alive=_IDLE_SECONDS,
            timeout_graceful_shutdown=_SECONDS_TO_FINISH,
        )
        address, port, *_ = listener.getsockname()
        if not ip_address(address).is_loopback:
            log.warning("Whoever reaches this port can translate, and so read the memory. Nothing is encrypted.")
        log.info("Serving %s at http://%s:%d", folder, f"[{address}]" if ":" in address else address, port)
        try:
            with one_blas_thread(engine.blas_libraries):
                del engine  # it would keep a replaced model open
                uvicorn.Server(config).run([listener])
        finally:
            service.close()


def _listening(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise InputError(f"Cannot listen on {host}, port {port}: {cause}. Choose another --host or --port.") from None
    # A reply's head and body are two writes, and the second must not wait for the first's acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def application(service: Service) -> Starlette:
    async def health(_: Request) -> JSONResponse:
        source, target = service.live.model.manifest.languages
        return JSONResponse({"status": "ok", "source": source, "target": target, "waiting": service.waiting_requests})

    routes = [
        *LibreTranslate(service).routes(),
        Route("/RPC2", MosesServer(service).call, methods=["POST"]),
        Route("/health", health),
    ]
    handled = (MosesExtError, OSError, HTTPException, ClientDisconnect)
    return Starlette(routes=routes, exception_handlers=dict.fromkeys(handled, _error))


async def _error(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    status = 400 if isinstance(error, ClientDisconnect) else status_of(error)
    if status == 500:
        log.warning("A request failed: %s", error)
    return JSONResponse({"error": str(error)}, status, {"Retry-After": "1"} if status == 429 else None)
