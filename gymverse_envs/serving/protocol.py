"""What a request may hold. The same tables check requests and make the OpenAPI document."""

import json
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

from gymverse_envs.core.errors import suggestion

MAX_BODY_BYTES = 2**21

Schema = dict[str, Any]


class Refusal(Exception):
    """A request that is not carried out. It becomes a status and a JSON body."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status, self.code = status, code

    def body(self) -> dict[str, Any]:
        return {"error": {"code": self.code, "message": str(self)}}


def _object(required: Mapping[str, Schema], optional: Mapping[str, Schema] | None = None) -> Schema:
    properties = {**required, **(optional or {})}
    return {"type": "object", "properties": properties, "required": [*required], "additionalProperties": False}


def _whole(least: int, most: int, description: str) -> Schema:
    return {"type": "integer", "minimum": least, "maximum": most, "description": description}


def _list(items: Schema) -> Schema:
    return {"type": "array", "items": items}


_TEXT, _FLAG, _NUMBER, _WHOLE = ({"type": kind} for kind in ("string", "boolean", "number", "integer"))
_MOST = 2**63 - 1

START = _object(
    {"env_id": _TEXT},
    {
        "seed": _whole(0, _MOST, "Picks the instance. Without it, the server draws one and keeps it secret."),
        "complexity": _whole(1, _MOST, "The level, up to the environment's `max_complexity`."),
        "task": _whole(0, _MOST, "A benchmark's task, in place of the one that the seed picks."),
        "seal": {**_TEXT, "description": "A secret. While the episode lasts, no one without it may play its instance."},
        "feedback": {**_TEXT, "enum": ["informative", "terse"]},
        "reward": {**_TEXT, "enum": ["sparse", "dense", "score"]},
    },
)
ACTION = _object({"action": {**_TEXT, "description": "A command, or a model's raw reply."}})
STEP = _object(
    ACTION["properties"],
    {"turn": _whole(0, _MOST, "The `info.turn` last seen. With it, a step that is sent again is played only once.")},
)
INFO = _object(
    {"turn": _WHOLE},
    {
        **dict.fromkeys(("env_id", "instructions", "action", "task_type"), _TEXT),
        **dict.fromkeys(("revision", "complexity", "max_complexity", "max_turns", "task"), _WHOLE),
        **{"success": _FLAG, "valid": _FLAG, "score": _NUMBER, "admissible_actions": _list(_TEXT)},
    },
)
_OUTCOME = {"observation": _TEXT, "reward": _NUMBER, "terminated": _FLAG, "truncated": _FLAG, "info": INFO}
_ENV = _object(
    {
        **dict.fromkeys(("id", "group", "summary"), _TEXT),
        **dict.fromkeys(("has_levels", "has_solver", "raw_replies", "list_actions"), _FLAG),
        **dict.fromkeys(("max_complexity", "num_tasks"), _WHOLE),
        "protocol": _object({"split": _TEXT, "scoring": _TEXT}),
        "tools": {"type": ["array", "null"], "items": {"type": "object"}},
    }
)
_ERROR = _object({"error": _object({"code": _TEXT, "message": _TEXT})})
_KINDS = {"string": (str, "text"), "integer": (int, "a whole number")}


def parse(text: str | bytes) -> Any:
    try:
        return json.loads(text)
    except RecursionError:
        raise Refusal(400, "bad_json", "The JSON is nested too deeply.") from None
    except ValueError as error:
        raise Refusal(400, "bad_json", f"That is not JSON in UTF-8: {error!s:.200}") from None


def checked(body: object, schema: Schema) -> dict[str, Any]:
    """The fields of a request. One that is null counts as left out."""
    fields = schema["properties"]
    if not isinstance(body, dict):
        raise bad_request(f"The request must be a JSON object with {', '.join(schema['required'])}.")
    given = {name: value for name, value in body.items() if value is not None}
    for name, value in given.items():
        if name not in fields:
            raise bad_request(f"Unknown field {name[:60]!r}.{suggestion(name[:60], fields)} Use: {', '.join(fields)}.")
        field = fields[name]
        kind, wording = _KINDS[field["type"]]
        if type(value) is not kind:
            raise bad_request(f"{name} must be {wording}.")
        if "enum" in field and value not in field["enum"]:
            raise bad_request(f"{name} must be one of {', '.join(field['enum'])}.")
        if "minimum" in field and not field["minimum"] <= value <= field["maximum"]:
            raise bad_request(f"{name} must be from {field['minimum']} to {field['maximum']}.")
    for name in schema["required"]:
        if name not in given:
            raise bad_request(f"The field {name} is missing.")
    return given


def bad_request(message: str) -> Refusal:
    return Refusal(400, "bad_request", message)


def openapi(env_ids: list[str]) -> dict[str, Any]:
    start = {**START, "properties": {**START["properties"], "env_id": {**_TEXT, "enum": env_ids} if env_ids else _TEXT}}
    episode = {"parameters": [{"name": "id", "in": "path", "required": True, "schema": _TEXT}]}
    started = _object({"id": _TEXT, "observation": _TEXT, "info": INFO})
    demonstration = _object({"observation": _TEXT, "info": INFO, "steps": _list(_object(_OUTCOME))})
    listing = _operation("listEnvs", "The environments served", 200, _object({"envs": _list(_ENV), "solver": _FLAG}))
    listing["parameters"] = [{"name": "env_id", "in": "query", "description": "Only this one.", "schema": _TEXT}]
    creating = _operation("startEpisode", "Start an episode", 201, started, start)
    creating["responses"]["201"]["links"] = {
        name: {"operationId": name, "parameters": {"id": "$response.body#/id"}} for name in ("step", "endEpisode")
    }
    health = _operation("health", "Whether it is up", 200, _object({"status": _TEXT, "episodes": _WHOLE}))
    return {
        "openapi": "3.1.0",
        "info": {"title": "GymVerse", "version": version("gymverse")},
        "components": {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
        "security": [{}, {"token": []}],
        "paths": {
            "/health": {"get": health},
            "/v1/envs": {"get": listing},
            "/v1/episodes": {"post": creating},
            "/v1/episodes/{id}/step": {
                **episode,
                "post": _operation("step", "Play a turn", 200, _object(_OUTCOME), STEP),
            },
            "/v1/episodes/{id}": {**episode, "delete": _operation("endEpisode", "Let go of an episode", 204, None)},
            "/v1/demonstrations": {
                "post": _operation("demonstrate", "The solver's episode, if it is on", 200, demonstration, start)
            },
        },
    }


def _operation(name: str, summary: str, status: int, reply: Schema | None, body: Schema | None = None) -> Schema:
    def content(schema: Schema | None) -> Schema:
        return {"content": {"application/json": {"schema": schema}}} if schema else {}

    responses = {
        str(status): {"description": "Done.", **content(reply)},
        "4XX": {"description": "Refused. The message names the cause.", **content(_ERROR)},
        "5XX": {"description": "The environment itself failed.", **content(_ERROR)},
    }
    sent = {"requestBody": {"required": True, **content(body)}} if body else {}
    return {"operationId": name, "summary": summary, "responses": responses, **sent}
