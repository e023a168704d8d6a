// Loaded into the gateway under test: answers each IPC message with its memory after a collection.
process.on('message', async () => {
  globalThis.gc();
  await new Promise((resolve) => setTimeout(resolve, 200));
  globalThis.gc();
  process.send(process.memoryUsage());
});
