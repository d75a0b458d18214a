import { once } from "node:events";
import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { listenOnLoopback } from "@/lib/testing/machine";
import { connect } from "./connection";

const SSL_REQUEST = 80_877_103;

test.each([
  ["", true],
  ["?sslmode=disable", false],
])("a database's address with %j asks for TLS: %s", async (query, asks) => {
  const server = createServer();
  const connection = await connect({
    url: `postgres://weft@127.0.0.1:${await listenOnLoopback(server)}/weft${query}`,
  });
  onTestFinished(() => connection.close().then(() => void server.close()));
  connection.sql`select 1`.catch(() => {});
  const [socket] = await once(server, "connection");
  const [first] = await once(socket, "data");
  expect(first.readInt32BE(4) === SSL_REQUEST).toBe(asks);
});
