"""The service as tools for an agent, over MCP. It is a user of `artifactd.client`."""
