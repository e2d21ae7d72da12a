"""Files in the OpenAI Batch format."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from gymverse_envs import UsageError
from gymverse_envs.core import describe
from gymverse_verifiers.models.replies import ModelReply
from gymverse_verifiers.verdicts import excerpt

IS_A_REQUEST = "is a request, not a reply"


def request_line(request_id: str, body: Mapping[str, Any]) -> str:
    return json.dumps({"custom_id": request_id, "method": "POST", "url": "/v1/chat/completions", "body": body}) + "\n"


def read_replies(file: Path) -> Iterator[tuple[int, str, ModelReply | str]]:
    """For each line, its number, its request's id, and the reply or what is wrong."""
    try:
        lines = file.read_text(encoding="utf-8-sig").split("\n")
    except (OSError, UnicodeError) as error:
        raise UsageError(f"{file} cannot be read as UTF-8 text. {describe(error)}") from None
    for number, line in enumerate(lines, 1):
        if line.strip():
            yield number, *_read_line(line)


def _read_line(line: str) -> tuple[str, ModelReply | str]:
    try:
        record = json.loads(line)
        request_id = str(record["custom_id"])
    except (ValueError, RecursionError, KeyError, TypeError):
        return "", "is not a whole JSON object with a custom_id"
    if "body" in record and "response" not in record:
        return request_id, IS_A_REQUEST
    response = record.get("response")
    try:
        if record.get("error") or str(response.get("status_code", 200)) != "200":
            return request_id, f"is an error, {excerpt(record.get('error') or response.get('body') or response)}"
        return request_id, ModelReply.from_completion(response["body"])
    except (AttributeError, KeyError, ValueError):
        return request_id, "has no chat completion under response.body"
