"""The `openai:` player."""

from typing import Any

from gymverse_envs.agents.endpoint import Endpoint
from gymverse_envs.agents.game import Reply
from gymverse_envs.agents.players import Messages, PlayerOptions, ThreadedPlayer


class OpenAIPlayer(ThreadedPlayer):
    concurrency = 16

    def __init__(self, model: str, options: PlayerOptions) -> None:
        self._endpoint = Endpoint(options.base_url)
        super().__init__(options)
        self._request: dict[str, Any] = {"model": model, self._endpoint.token_limit: options.max_tokens}
        if options.temperature is not None:
            self._request["temperature"] = options.temperature
        if options.prompt.chat_template_kwargs:
            self._request["extra_body"] = {"chat_template_kwargs": options.prompt.chat_template_kwargs}

    def _ask(self, messages: Messages) -> Reply:
        answer = self._endpoint.complete({**self._request, "messages": messages})
        usage = answer.usage
        tokens = (usage.prompt_tokens or 0, usage.completion_tokens or 0) if usage else (0, 0)
        return Reply(answer.choices[0].message.content or "", *tokens)

    def close(self) -> None:
        super().close()
        self._endpoint.close()
