"""Keeping other sites' pages out of the app, and the app's page away from other hosts."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...kb.reading.files import MAX_BYTES

HOST = "127.0.0.1"
#: The browser loads from the app alone, runs no script in the page's text, and lets none frame it.
_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "font-src 'self' data:; form-action 'none'; base-uri 'none'; frame-ancestors 'none'"
)


def guarded(app: ASGIApp) -> ASGIApp:
    """Return the app behind a check of every request and every websocket."""

    async def checked(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = _POLICY
            await send(message)

        refusal = None if scope["type"] == "lifespan" else _refusal(Headers(scope=scope))
        if refusal is None:
            await app(scope, receive, send_with_policy)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await refusal(scope, receive, send)

    return checked


def _refusal(headers: Headers) -> PlainTextResponse | None:
    host = headers.get("host", "")
    # Another site can point its own name at this address, so the name counts too.
    own_name = host.partition(":")[0] in (HOST, "localhost")
    own_page = headers.get("origin", f"http://{host}") == f"http://{host}"
    embedded = headers.get("sec-fetch-site") in ("cross-site", "same-site") and (
        headers.get("sec-fetch-dest") != "document"
    )
    if not (own_name and own_page) or embedded:
        return PlainTextResponse("Only mixlife's own page may use this app.", 403)
    if int(headers.get("content-length", 0)) > MAX_BYTES:
        return PlainTextResponse(f"A file may hold at most {MAX_BYTES // 10**6} MB.", 413)
    return None
