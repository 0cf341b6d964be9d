// The tasks of MCP 2025-11-25, which only version 1 of the SDK has.
import { InMemoryTaskStore } from "@modelcontextprotocol/sdk/experimental/tasks";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";

const tasks = { list: {}, cancel: {}, requests: { tools: { call: {} } } };
const server = new McpServer(
  { name: "typescript", version: "1" },
  { capabilities: { tasks }, taskStore: new InMemoryTaskStore() },
);
for (const status of ["completed", "failed", "working"]) {
  const handler = {
    async createTask({ taskStore, sendNotification, _meta }) {
      const task = await taskStore.createTask({ pollInterval: 50 });
      const finish = async () => {
        const related = { "io.modelcontextprotocol/related-task": { taskId: task.taskId } };
        const params = { progressToken: _meta.progressToken, progress: 1, _meta: related };
        await sendNotification({ method: "notifications/progress", params });
        const result = { content: [{ type: "text", text: status }], isError: status === "failed" };
        await taskStore.storeTaskResult(task.taskId, status, result);
      };
      if (status !== "working") setTimeout(finish, 100);
      return { task };
    },
    getTask: ({ taskStore, taskId }) => taskStore.getTask(taskId),
    getTaskResult: ({ taskStore, taskId }) => taskStore.getTaskResult(taskId),
  };
  server.experimental.tasks.registerToolTask(status, {}, handler);
}
await server.connect(new StdioServerTransport());
