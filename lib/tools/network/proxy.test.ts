import { readFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { bash, homeWith } from "@/lib/testing/home";
import { certificateFor, site } from "@/lib/testing/hosts";
import { listenOnLoopback, scratchFolder } from "@/lib/testing/machine";
import { hasSandbox, shell, writeFiles } from "@/lib/testing/tool-rig";
import { HostGroups } from "./host-groups";

vi.mock("@/lib/tools/web/resolve", async () => (await import("@/lib/testing/hosts")).testNames);

describe.skipIf(!(await hasSandbox()))("the proxy", () => {
  test("opens a named host and port, and refuses any other by its name", async () => {
    const { port, requests } = await site();
    const [named, other] = [`a.test:${port}`, `b.test:${port}`];
    const exec = await shell(true, { fetchAllow: [named, other, "a.test:80"] });
    const sent = await exec(`curl -sS -H 'Host: b.test' -d hello '${named}/path?q'`, { hosts: [named] });
    expect([sent.output, requests]).toMatchObject([
      "reached\n",
      [{ method: "POST", url: "/path?q", body: "hello", headers: { host: named } }],
    ]);
    for (const [address, hosts, told] of [
      [other, [named], other],
      [`https://${other}`, [], other],
      [named, ["a.test"], named],
      ["https://x.a.test", ["a.test"], "x.a.test"],
    ]) {
      const { status, output } = await exec(`curl -fsS ${address}`, { hosts });
      expect([status, output]).toEqual([
        "failed",
        expect.stringContaining(`again with hosts: ["${told}"].]\n[exit code`),
      ]);
    }
    expect(requests).toHaveLength(1);
  });

  test("keeps a named host that isn't public closed, unless the server allows it", async () => {
    const { port, requests } = await site();
    const hosts = [`a.test:${port}`, `127.0.0.1:${port}`, `localhost:${port}`];
    const [guarded, allowing] = [await shell(true), await shell(true, { fetchAllow: hosts })];
    for (const host of hosts)
      expect((await guarded(`curl -fsS ${host}`, { hosts })).output).toContain(
        `adding ${host} to WEFT_FETCH_ALLOW`,
      );
    expect(requests).toEqual([]);
    // The other ports of localhost are still the chat's own.
    const own = `node -e 'require("http").createServer((_, r) => r.end("own")).listen(8123, "127.0.0.1", () => console.log())'`;
    const both = await allowing(
      `read < <(${own}); curl -sS localhost:${port} 127.0.0.1:${port} localhost:8123`,
      { hosts },
    );
    expect(both.output).toBe("reached\nreached\nown");
    const named = await guarded(`read < <(${own}); curl -sS localhost:8123`, { hosts: ["localhost:8123"] });
    expect(named.output).toBe("own");
  });

  test("holds the name in a TLS greeting to the host", async () => {
    const tls = certificateFor("a.test", "b.test");
    const { port, requests } = await site(undefined, tls);
    const hosts = [`a.test:${port}`];
    const exec = await shell(true, { fetchAllow: hosts });
    const curl = async (rest) => (await exec(`curl -ksS ${rest}`, { hosts })).output;
    expect(await curl(`https://a.test:${port}`)).toBe("reached\n");
    expect(await curl(`--connect-to ::a.test:${port} https://b.test`)).toContain(
      "its TLS greeting named b.test",
    );
    expect(await curl(`--connect-to ::a.test:${port} https://127.0.0.2`)).toContain("named no server");
    expect(requests).toHaveLength(1);
  });

  test("refuses what isn't plainly a host, and lets a server speak first", async () => {
    const greeter = createServer((socket) => socket.on("error", () => {}).end("SSH-2.0\n"));
    const host = `a.test:${await listenOnLoopback(greeter)}`;
    onTestFinished(() => greeter.close());
    const exec = await shell(true, { fetchAllow: [host] });
    const say = async (line) =>
      (
        await exec(
          `exec 3<>/dev/tcp/127.0.0.1/\${http_proxy##*:}; env printf '%b' '${line} HTTP/1.1\\r\\nHost: x\\r\\n\\r\\n' >&3; cat <&3`,
          { hosts: [host] },
        )
      ).output;
    expect(await say(`CONNECT ${host}`)).toMatch(/^HTTP\/1.1 200 .*SSH-2.0\n$/s);
    for (const line of [
      `CONNECT b.test\\0.${host}`,
      `CONNECT b.test%00.${host}`,
      `GET http://b.test@${host}/`,
      "GET /",
    ])
      expect(await say(line)).toMatch(/^HTTP\/1.1 400 /);
  });

  test("passes a header's bytes on as they are, and answers in words if a server switches protocols unasked", async () => {
    const name = 'attachment; filename="日本é.txt"';
    const answers = [
      `HTTP/1.1 200 OK\r\nContent-Length: 2\r\nContent-Disposition: ${name}\r\n\r\nok`,
      "HTTP/1.1 101 OK\r\nconnection: upgrade\r\nupgrade: x\r\n\r\n",
    ];
    const raw = createServer((socket) =>
      socket.on("error", () => {}).once("data", () => socket.write(answers.shift())),
    );
    const hosts = [`a.test:${await listenOnLoopback(raw)}`];
    onTestFinished(() => raw.close());
    const exec = await shell(true, { fetchAllow: hosts });
    expect((await exec(`curl -si ${hosts}`, { hosts, network: true })).output).toContain(name);
    expect((await exec(`curl -s ${hosts}`, { hosts })).output).toContain("without an answer");
  });

  test("lends no command the hosts of another", async () => {
    const { port, requests } = await site();
    const hosts = [`a.test:${port}`];
    const exec = await shell(true, { fetchAllow: hosts });
    const [named, beside] = await Promise.all([
      exec(`touch up; until [ -e tried ]; do sleep 0.05; done; curl -sS ${hosts}/named; touch done`, {
        hosts,
      }),
      exec(
        `until [ -e up ]; do sleep 0.05; done; curl -sS ${hosts}/beside; touch tried; until [ -e done ]; do sleep 0.05; done`,
      ),
    ]);
    expect([named.output, beside.output]).toEqual(["reached\n", expect.stringContaining("is not open")]);
    expect(requests.map(({ url }) => url)).toEqual(["/named"]);
  });

  test("says why a host can't be reached, and ends an endless or silent one with its command", async () => {
    let open = 0;
    const { port, server } = await site(({ url }, response) => {
      const pour = () => {
        while (response.write(Buffer.alloc(65_536)));
      };
      if (url === "/endless") response.on("drain", pour).emit("drain");
    });
    server.on("connection", (socket) => {
      open++;
      socket.on("close", () => open--);
    });
    const hosts = [`a.test:${port}`, "a.test:1", "unknown.test"];
    const exec = await shell(true, { fetchAllow: hosts });
    expect((await exec("curl -fsS a.test:1 https://unknown.test", { hosts })).output).toMatch(
      /a.test:1 is open, but can't be reached: .*ECONNREFUSED.*unknown.test is open, but can't be reached: .*can't be resolved/s,
    );
    const waiting = await exec(`curl -s ${hosts[0]}/silent & curl -sp ${hosts[0]}/endless >/dev/null`, {
      hosts,
      timeout_ms: 3000,
    });
    expect(waiting.status).toBe("timeout");
    await expect.poll(() => open).toBe(0);
  });

  test("goes through the server's own proxy, to the address that it judged", async () => {
    const target = await site();
    const outer = await site((_, response) => response.end("forwarded\n"));
    outer.server.on("connect", ({ method, url, headers }, client) => {
      outer.requests.push({ method, url, headers });
      client.on("error", () => {}).write("HTTP/1.1 200 OK\r\n\r\n");
      client.pipe(connect(target.port, "127.0.0.1")).pipe(client);
    });
    const hosts = [`a.test:${target.port}`, `in.direct.test:${target.port}`];
    const proxies = {
      HTTP_PROXY: `http://me:p%40ss@127.0.0.1:${outer.port}`,
      NO_PROXY: "other.test, .direct.test",
    };
    const exec = await shell(true, { fetchAllow: hosts, proxies });
    const { output } = await exec(
      `curl -sS ${hosts[0]}/a; curl -sSp ${hosts[0]}; curl -sS ${hosts[1]}; env | grep -c p%40ss`,
      { hosts },
    );
    expect(output).toMatch(/^forwarded\nreached\nreached\n0\n/);
    const headers = { "proxy-authorization": `Basic ${btoa("me:p@ss")}` };
    expect(outer.requests).toMatchObject([
      { url: `http://127.0.0.1:${target.port}/a`, headers: { ...headers, host: hosts[0] } },
      { method: "CONNECT", url: `127.0.0.1:${target.port}`, headers },
    ]);
  });

  test("serves npm and git as they are, over TLS with the server's own authority", async () => {
    const served = writeFiles(scratchFolder(), {
      "package/package.json": '{"name":"tiny","version":"1.0.0"}',
    });
    const tls = certificateFor("registry.test");
    const { port } = await site(({ url, headers }, response) => {
      const versions = {
        "1.0.0": { name: "tiny", version: "1.0.0", dist: { tarball: `https://${headers.host}/tiny.tgz` } },
      };
      if (url === "/tiny")
        return response.end(JSON.stringify({ versions, "dist-tags": { latest: "1.0.0" } }));
      try {
        response.end(readFileSync(join(served, url.replace(/\?.*/, ""))));
      } catch {
        response.writeHead(404).end();
      }
    }, tls);
    const hosts = [`registry.test:${port}`];
    homeWith({
      ".npmrc": `registry=https://${hosts}/\ncafile=${tls.file}\nupdate-notifier=false\naudit=false\n`,
    });
    bash(
      served,
      "tar czf tiny.tgz package; cd package; git init -q; git add .; git commit -qm First; git update-server-info",
    );
    vi.stubEnv("GIT_SSL_CAINFO", join(writeFiles(scratchFolder(), { cert: tls.cert }), "cert"));
    const exec = await shell(true, { fetchAllow: hosts });
    expect((await exec("npm view tiny")).output).toMatch(/E403.*is not open[^\n]*\n\[exit code 1\]$/s);
    const cmd = `echo {} > package.json; npm install --silent --fetch-retries=0 tiny && git clone -q https://${hosts}/package/.git clone && ls node_modules clone`;
    expect((await exec(cmd, { hosts })).output).toBe("clone:\npackage.json\n\nnode_modules:\ntiny\n");
  });

  test("tells a program that ignores it what the way out is", async () => {
    const exec = await shell(true);
    expect((await exec("curl -sS --noproxy '*' a.test")).output).toMatch(
      /resolve host: a.test.*names in hosts/s,
    );
    expect((await exec("curl -sS localhost:8123")).output).toContain("localhost is this chat's own");
  });
});

test("the registries are the person's own and the usual ones, and a member's only the defaults", async () => {
  homeWith({
    ".npmrc":
      "registry=https://me:secret@npm.corp.test/npm-proxy/\n@team:registry=https://team.test:8443/\nhttps-proxy=http://proxy.test:3128\n",
    ".config/pip/pip.conf":
      "[global]\nextra-index-url =\n  https://pip.corp.test/simple\n# https://old.test\n",
    ".condarc":
      "channels:\n  - https://conda.corp.test/main\nproxy_servers:\n  http: http://proxy.test:3128\n",
    ".m2/settings.xml":
      '<settings xmlns="http://schema.test/1">\n<mirrors><mirror>\n<url>https://maven.corp.test/all</url>\n</mirror></mirrors></settings>',
  });
  vi.stubEnv("GOPROXY", "https://go.corp.test,direct");
  const groups = new HostGroups();
  const [[own, github], [members]] = await Promise.all([groups.of("person"), groups.of("member")]);
  const privateIn = ({ hosts }) => hosts.filter((host) => host.includes(".test")).sort();
  expect(privateIn(own)).toEqual([
    "conda.corp.test",
    "go.corp.test",
    "maven.corp.test",
    "npm.corp.test",
    "pip.corp.test",
    "team.test:8443",
  ]);
  expect([own.hosts.includes("pypi.org"), own.hosts.includes("github.com"), github.hosts[0]]).toEqual([
    true,
    false,
    "github.com",
  ]);
  const npmDefault = new URL(bash("/", "HOME=/nonexistent npm config get registry")).host;
  expect([privateIn(members), members.hosts.includes(npmDefault)]).toEqual([[], true]);
});
