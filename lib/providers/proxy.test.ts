import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { listenOnLoopback } from "@/lib/testing/machine";
import { startProvider } from "@/lib/testing/mock-provider";
import { endpointOf } from "@/lib/testing/wire";
import { listModels } from "./models/list";
import { routeThroughProxy } from "./proxy";

test("requests go through the proxy, except to loopback and to what NO_PROXY names", async () => {
  const seen = [];
  const proxy = createServer((request, response) => {
    seen.push(request.url);
    response.end('{"data": [{"id": "proxied"}]}');
  }).on("connect", (request, socket) => {
    seen.push(request.url);
    socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
  });
  const address = `http://127.0.0.1:${await listenOnLoopback(proxy)}`;
  const provider = await startProvider();
  onTestFinished(() => {
    proxy.close().closeAllConnections();
    provider.close();
  });
  // This spelling of loopback isn't one that goes direct by itself.
  const mapped = provider.url.replace("127.0.0.1", "[::ffff:7f00:1]");
  routeThroughProxy({ HTTP_PROXY: address, HTTPS_PROXY: address, NO_PROXY: "[::ffff:7f00:1]" });
  const firstModel = (base_url) =>
    listModels(endpointOf("openai-chat", { base_url })).then(
      ([{ id }]) => id,
      ({ message }) => message,
    );

  expect(await firstModel("http://model.invalid/v1")).toBe("proxied");
  expect(await firstModel("https://model.invalid/v1")).toMatch(/proxy refused.*403.*HTTPS_PROXY/);
  expect([await firstModel(provider.url), await firstModel(mapped)]).toEqual(["mock", "mock"]);
  expect(seen).toEqual(["http://model.invalid/v1/models", "model.invalid:443"]);
});
