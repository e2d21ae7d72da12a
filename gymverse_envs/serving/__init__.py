"""Environments for other people's agents: over HTTP, WebSocket and MCP, as TRL tools, and in a browser."""
