"""The studio's page and what it asks for. Each request brings the edits that are not saved yet."""

import json
import secrets
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import uvicorn
from fastapi import Body, FastAPI, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, Response, StreamingResponse

from ..errors import SpellplanError
from ..views.html import render
from ..views.records import Record
from .adapting import adapted
from .folder import Conflict, File
from .guard import ADDRESS, MAX_BYTES, Guard, content_policy
from .kept_lists import Purpose
from .listener import open_listener
from .recordings import LONGEST_S
from .trials import entry_record
from .workspace import UnconfirmedSave, Workspace

PAGES = Path(__file__).with_name("pages")
FIRST_FILE = "features.kb"  # in the editor, if the knowledge has it
GRACE_S = 2  # after Ctrl-C, in which a save can finish
_STATUS_CODES: dict[type, int] = {Conflict: 409, UnconfirmedSave: 422}

# Fields of a request's JSON.
Edits = Annotated[dict[str, str], Body(embed=True)]  # the new text, by file
Text = Annotated[str, Body(embed=True)]


def _refusal(request: Request, error: Exception) -> Response:
    message = str(error)
    if isinstance(error, OSError):
        message = f"{error.filename}: {error.strerror}"
    elif isinstance(error, RequestValidationError):
        message = "; ".join(f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors())
    status = _STATUS_CODES.get(type(error), 400)
    return Response(json.dumps({"error": message}), status, media_type=JSONResponse.media_type)


def _file_routes(app: FastAPI, workspace: Workspace) -> None:
    folder = workspace.folder

    @app.post("/files")
    def files(versions: Annotated[dict[str, str], Body(embed=True)]) -> Record:
        """The files whose version is not the one that the page has."""
        found = dict.fromkeys(versions, File("", "")) | folder.files()
        changed = {
            n: file._asdict() for n, file in found.items() if file.version != versions.get(n)
        }
        return {"changed": changed, "can_undo": folder.can_undo}

    @app.post("/save")
    def save(
        files: Annotated[dict[str, File], Body()], allow_errors: Annotated[bool, Body()] = False
    ) -> Record:
        return {"versions": workspace.save(files, allow_errors)}

    @app.post("/undo")
    def undo() -> Record:
        return {"files": folder.undo()}

    @app.post("/check")
    def check(edits: Edits) -> Record:
        return workspace.check(edits)


def _recording_routes(app: FastAPI, workspace: Workspace) -> None:
    recordings = workspace.recordings

    @app.post("/upload")
    async def upload(request: Request, name: str) -> Record:
        return {"key": await run_in_threadpool(recordings.add, name, await request.body())}

    @app.post("/picture")
    def picture(edits: Edits, recording: Text) -> Record:
        return workspace.picture(edits, recording)

    @app.post("/hear")
    def hear(edits: Edits, recording: Text) -> Record:
        return workspace.hear(edits, recording)

    @app.post("/reasons")
    def reasons(
        edits: Edits, recording: Text, time: Annotated[float, Body()], versus: Text = ""
    ) -> Record:
        return workspace.reasons(edits, recording, time, versus)

    @app.post("/keep")
    def keep(
        edits: Edits, recording: Text, text: Text, purpose: Annotated[Purpose, Body()]
    ) -> Record:
        return {"file": str(workspace.keep(edits, recording, text, purpose))}

    @app.post("/kept")
    def get_kept_status(recording: Text) -> Record:
        return {"is_kept": recordings.is_kept(recording)}

    @app.post("/remove")
    def remove_recording(recording: Text) -> Record:
        return {"files": list(map(str, recordings.remove(recording)))}

    @app.post("/prompts")
    def prompts(edits: Edits) -> Record:
        return {"prompts": workspace.prompts(edits)}

    @app.post("/adapt")
    def adapt(edits: Edits) -> Response:
        records = adapted(workspace.knowledge(edits).contents, recordings.voice_manifest())
        lines = (json.dumps(record) + "\n" async for record in records)
        return StreamingResponse(lines, media_type="application/x-ndjson")


def _manifest_routes(app: FastAPI, workspace: Workspace) -> None:
    trials = workspace.trials

    @app.post("/score")
    def score(edits: Edits) -> Record:
        scored = trials.score(workspace.knowledge(edits))
        return scored | {"expectations": workspace.expectations(edits)}

    @app.post("/rebase")
    def rebase(edits: Edits) -> None:
        trials.baseline = workspace.knowledge(edits)

    @app.post("/values")
    def values(edits: Edits, cue: Text, rule: Text) -> Record:
        return trials.values(workspace.knowledge(edits), cue, rule)

    @app.post("/separate")
    def separate(edits: Edits, first: Text, second: Text) -> Record:
        return trials.separate(workspace.knowledge(edits), first, second)

    @app.post("/offer")
    def offer(edits: Edits, first: Text, second: Text, cue: Text) -> Record:
        return {"offer": trials.offer(workspace.knowledge(edits), first, second, cue)}

    @app.post("/fit")
    def fit(edits: Edits) -> Record:
        return trials.fit(workspace.knowledge(edits))


def make_app(workspace: Workspace, token: str) -> Guard:
    app = FastAPI(openapi_url=None, telemetry={"tracing": False, "logs": False})
    for kind in (SpellplanError, OSError, RequestValidationError):
        app.add_exception_handler(kind, _refusal)

    @app.get("/")
    def page() -> Response:
        nonce, title = secrets.token_urlsafe(), workspace.folder.root.resolve().name
        data: Record = {"first_file": FIRST_FILE, "longest_s": LONGEST_S, "max_bytes": MAX_BYTES}
        data["directory"] = str(workspace.folder.root.resolve())
        data["recordings"] = list(map(entry_record, workspace.recordings.entries()))
        html = render(PAGES / "studio.html", title, data, nonce).encode(errors="replace")
        return HTMLResponse(html, headers={"Content-Security-Policy": content_policy(nonce)})

    for add_routes in (_file_routes, _recording_routes, _manifest_routes):
        add_routes(app, workspace)
    return Guard(app, token)


def serve(workspace: Workspace, port: int | None, announce: Callable[[str], None]) -> None:
    """Until Ctrl-C. `announce` is given the page's address once it can be opened."""
    token = secrets.token_urlsafe(24)
    listener = open_listener(workspace.folder.root, port)
    server = uvicorn.Server(
        uvicorn.Config(make_app(workspace, token), log_level="warning", ws="none")
    )
    # In a thread of its own, so that Ctrl-C need not wait for a long manifest to be scored.
    serving = threading.Thread(target=server.run, args=([listener],), daemon=True)
    serving.start()
    try:
        announce(f"http://{ADDRESS}:{listener.getsockname()[1]}/?token={token}")
        while serving.is_alive():
            time.sleep(0.2)
    finally:
        server.should_exit = True
        serving.join(GRACE_S)
