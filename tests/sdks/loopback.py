"""Serves an ASGI application on a free port."""

import socket

import uvicorn


def serve(make_app):
    # Listening before the URL is printed lets a client connect at once.
    listener = socket.create_server(("127.0.0.1", 0))
    url = f"http://127.0.0.1:{listener.getsockname()[1]}/rpc"
    print(url, flush=True)
    config = uvicorn.Config(make_app(url), log_level="warning")
    uvicorn.Server(config).run([listener])
