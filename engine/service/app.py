"""The service's addresses."""

import asyncio
from http import HTTPStatus
from importlib.metadata import version
from typing import Annotated, Any

from fastapi import Depends, FastAPI, Query, Request, Response, WebSocket
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import JSONResponse, PlainTextResponse, RedirectResponse
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.requests import ClientDisconnect, HTTPConnection

from ..errors import InputError, SpellplanError, UsageError
from . import metrics
from .access import Access
from .admission import Admission, UploadSlot
from .calls import Connection
from .limits import Refusal, status_of
from .options import UploadOptions, option_error, parse_query
from .reloading import Reloader

UPLOAD_WORK_S = 120  # by the clock; then its worker is taken to be stuck
DESCRIPTION = """Recognises spelled letters and digits.

Live audio goes to the WebSocket at `/`, which speaks the protocol of Vosk's server."""
_AUDIO_BODY = {
    "requestBody": {
        "required": True,
        "description": "An audio file of any kind that `spellplan run` reads.",
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}
_RESPONSES: dict[int | str, dict[str, Any]] = {
    200: {"description": "The object that `spellplan run --json` prints."},
    400: {"description": 'A wrong option. Every failure is `{"status": "error", "error": "..."}`.'},
    401: {"description": "The token is missing or wrong."},
    403: {"description": "The page's origin is not allowed."},
    408: {"description": "The body came too slowly."},
    413: {"description": "The recording is too large or too long."},
    422: {"description": "The body is not audio that can be read."},
    429: {"description": "The pattern takes too long to follow."},
    503: {"description": "The service is full, or stopping."},
}
_ERROR_HEADERS = {
    HTTPStatus.UNAUTHORIZED: {"WWW-Authenticate": "Bearer"},
    HTTPStatus.SERVICE_UNAVAILABLE: {"Retry-After": "1"},
}


def _refuse(error: SpellplanError) -> Response:
    status = status_of(error)
    metrics.REFUSALS.labels(status.value).inc()
    record = {"status": "error", "error": str(error).encode(errors="replace").decode()}
    return JSONResponse(record, status, _ERROR_HEADERS.get(status))


async def _body(request: Request, admission: Admission, slot: UploadSlot) -> bytes:
    """Kept in memory, since it may be a card number."""
    limits = admission.limits
    message = f"the recording is larger than the limit of {limits.max_megabytes:g} MB"
    too_large = Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, message)
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise UsageError("send the audio as the body, not as a form: curl --data-binary @FILE")
    if int(request.headers.get("content-length", 0)) > limits.max_bytes:
        raise too_large
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > limits.max_bytes:
                raise too_large
            admission.reserve_memory(slot, len(chunk))
    except ClientDisconnect:
        raise InputError("the upload was broken off") from None
    if not body:
        raise InputError("the body is empty; send the audio as the body")
    return bytes(body)


def make_app(reloader: Reloader, admission: Admission, access: Access) -> FastAPI:
    app = FastAPIOffline(
        title="Spellplan",
        version=version("spellplan"),
        description=DESCRIPTION,
        redoc_url=None,
        telemetry={"tracing": False, "logs": False},  # these would record what clients sent
        swagger_ui_parameters={"validatorUrl": None},  # or the page would call swagger.io
    )
    app.add_middleware(
        CORSMiddleware, allow_origins=access.origins, allow_methods=["POST"], allow_headers=["*"]
    )

    async def check(connection: HTTPConnection) -> None:
        access.check(connection)

    # `HTTPBearer` only gives the OpenAPI page its box for the token.
    guarded = [Depends(check), *([Depends(HTTPBearer(auto_error=False))] if access.token else [])]

    @app.exception_handler(SpellplanError)
    async def refused(_: HTTPConnection, error: SpellplanError) -> Response:
        return _refuse(error)

    @app.exception_handler(RequestValidationError)
    async def wrong_option(_: Request, error: RequestValidationError) -> Response:
        return _refuse(option_error(error.errors(), UploadOptions))

    @app.post("/recognize", dependencies=guarded, openapi_extra=_AUDIO_BODY, responses=_RESPONSES)
    async def recognize(request: Request, options: Annotated[UploadOptions, Query()]) -> Response:
        """Recognise a whole recording."""
        limits = admission.limits
        parse_query(request.query_params.multi_items())  # FastAPI accepts empty and repeated values
        with admission.admit_upload() as slot:
            body = _body(request, admission, slot)
            audio = await admission.wait_for(body, "the body did not arrive")
            admission.queue_upload(slot)
            with metrics.REPLIES.labels("upload").time():
                async with reloader.pool.for_upload() as worker:
                    if await request.is_disconnected():
                        raise InputError("the upload was broken off")
                    reply = worker.ask("recognize", audio, options, limits.max_seconds)
                    try:
                        final, seconds = await asyncio.wait_for(reply, UPLOAD_WORK_S)
                    except TimeoutError:
                        worker.stop()
                        message = f"the work took longer than the limit of {UPLOAD_WORK_S} seconds"
                        raise Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, message) from None
        metrics.AUDIO.labels("upload").inc(seconds)
        metrics.ANSWERS.labels("upload", final.status).inc()
        return Response(final.json, 200, {"Cache-Control": "no-store"}, "application/json")

    @app.websocket("/")
    async def call(socket: WebSocket) -> None:
        try:
            access.check(socket)
            with admission.admit_call() as slot, reloader.pool.for_call() as worker:
                await Connection(socket, worker, admission, slot).serve()
        except SpellplanError as error:
            await socket.send_denial_response(_refuse(error))

    @app.get("/health", responses={503: {"description": "The service is stopping."}})
    async def health() -> Response:
        """Whether calls are taken, and which version of the knowledge and lists they get."""
        record = {
            "status": "stopping" if admission.stopping else "ok",
            "version": reloader.version,
            "edit_refused": reloader.edit_refused,
        }
        return JSONResponse(record, 503 if admission.stopping else 200)

    @app.get("/metrics", dependencies=guarded, response_class=PlainTextResponse)
    async def prometheus_metrics() -> Response:
        """Counts and timings, in Prometheus's text format."""
        metrics.CAPACITY.set(admission.get_call_capacity())
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)

    @app.get("/", include_in_schema=False)
    async def home() -> Response:
        return RedirectResponse("docs")

    return app
