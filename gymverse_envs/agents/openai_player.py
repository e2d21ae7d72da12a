"""A player behind any OpenAI-compatible endpoint. The official client does the retrying."""

import os
from typing import Any
from urllib.parse import urlsplit

from gymverse_envs.agents.game import Reply
from gymverse_envs.agents.players import Messages, PlayerOptions, ThreadedPlayer
from gymverse_envs.core.errors import UsageError, require_extra

_RETRIES = 4


class OpenAIPlayer(ThreadedPlayer):
    concurrency = 16

    def __init__(self, model: str, options: PlayerOptions) -> None:
        require_extra("openai", "The openai: agent", "openai")
        import openai

        base_url = options.base_url or os.environ.get("OPENAI_BASE_URL")
        if base_url and urlsplit(base_url).scheme not in ("http", "https"):
            raise UsageError("The base URL must start with http:// or https://, as in http://127.0.0.1:8000/v1.")
        self._key = os.environ.get("OPENAI_API_KEY", "")
        if not (self._key or base_url):
            raise UsageError("Set OPENAI_API_KEY, or give the address of your own server with --base-url.")
        super().__init__(options)
        self._client = openai.OpenAI(base_url=base_url, api_key=self._key or "none", max_retries=_RETRIES)
        # OpenAI's own service has dropped max_tokens for newer models; other servers know only that name.
        limit = "max_tokens" if base_url else "max_completion_tokens"
        self._request: dict[str, Any] = {"model": model, limit: options.max_tokens}
        if options.temperature is not None:
            self._request["temperature"] = options.temperature
        if options.prompt.chat_template_kwargs:
            self._request["extra_body"] = {"chat_template_kwargs": options.prompt.chat_template_kwargs}

    def _ask(self, messages: Messages) -> Reply:
        import openai

        request: dict[str, Any] = {**self._request, "messages": messages}
        try:
            answer = self._client.chat.completions.create(**request)
        except (openai.AuthenticationError, openai.PermissionDeniedError) as error:
            raise UsageError(f"The endpoint refused the key ({error.status_code}). Check OPENAI_API_KEY.") from None
        except openai.NotFoundError:
            raise UsageError(
                f"The endpoint does not know this path or the model {self._request['model']} (404). "
                "Check the model's name, and that the base URL ends in /v1."
            ) from None
        except openai.APIError as error:
            # The message goes into episode files, and a server may have echoed the key in it.
            message = error.message.replace(self._key, "[key]") if self._key else error.message
            raise ConnectionError(f"The endpoint failed. {message[:500]}") from None
        usage = answer.usage
        tokens = (usage.prompt_tokens or 0, usage.completion_tokens or 0) if usage else (0, 0)
        return Reply(answer.choices[0].message.content or "", *tokens)

    def close(self) -> None:
        super().close()
        self._client.close()
