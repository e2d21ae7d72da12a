"""The REST routes, and the playground's page."""

from typing import Any

from flask import Flask, Response, request
from flask.typing import ResponseReturnValue

from gymverse_envs.serving.arena import Arena
from gymverse_envs.serving.hosting import guarded_app
from gymverse_envs.serving.openenv import add_openenv_routes
from gymverse_envs.serving.protocol import START, STEP, Refusal, Schema, checked, openapi, parse


def make_app(arena: Arena, token: str | None, shows_solver: bool) -> Flask:
    app = guarded_app("playground.html", token)

    @app.get("/health")
    def health() -> ResponseReturnValue:
        return {"status": "healthy", "episodes": arena.count()}

    @app.get("/openapi.json")
    def document() -> ResponseReturnValue:
        return openapi([] if token else list(arena.offers))

    @app.get("/v1/envs")
    def envs() -> ResponseReturnValue:
        wanted = request.args.get("env_id")
        offers = arena.offers.values() if wanted is None else [arena.offer(wanted)]
        return {"envs": [offer.description for offer in offers], "solver": shows_solver}

    @app.post("/v1/episodes")
    def start() -> ResponseReturnValue:
        return arena.start(_body(START)), 201

    @app.post("/v1/episodes/<key>/step")
    def step(key: str) -> ResponseReturnValue:
        return arena.step(key, **_body(STEP))

    @app.delete("/v1/episodes/<key>")
    def delete(key: str) -> ResponseReturnValue:
        arena.delete(key)
        return Response(status=204)

    @app.post("/v1/demonstrations")
    def demonstrate() -> ResponseReturnValue:
        if not shows_solver:
            raise Refusal(403, "solver_off", "The solver is off, since it gives answers away. --solver turns it on.")
        return arena.demonstrate(_body(START))

    add_openenv_routes(app, arena)
    return app


def _body(schema: Schema) -> dict[str, Any]:
    return checked(parse(request.get_data()), schema)
