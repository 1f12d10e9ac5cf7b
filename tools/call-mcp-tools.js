// Usage: node call-mcp-tools.js COMMAND... < calls.json
// Makes each [tool, arguments] call through the official MCP client, and prints the tools and the results.
import { json } from "node:stream/consumers";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [command, ...args] = process.argv.slice(2);
const client = new Client({ name: "test", version: "0" });
await client.connect(new StdioClientTransport({ command, args }));
const { tools } = await client.listTools();
const results = [];
for (const [name, values] of await json(process.stdin)) {
  results.push(await client.callTool({ name, arguments: values }).catch(({ code }) => ({ code })));
}
console.log(JSON.stringify({ instructions: client.getInstructions(), tools, results }));
await client.close();
