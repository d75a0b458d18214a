import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { findProgram, freePort, scratchFolder } from "@/lib/testing/machine";
import { poll } from "./api-client";

export const NGINX = findProgram("nginx", ["/usr/sbin"]);

/** Round-robin, passing Host on, and otherwise as nginx comes. */
export async function startNginx(servers, serverOptions = "") {
  const [folder, port] = [scratchFolder(), await freePort()];
  const paths = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (kind) => `${kind}_temp_path ${kind};`,
  );
  writeFileSync(
    join(folder, "nginx.conf"),
    `daemon off; master_process off; pid nginx.pid; events {}
     http {
       access_log off; ${paths.join(" ")}
       upstream weft { ${servers.map(({ url }) => `server ${new URL(url).host} ${serverOptions};`).join(" ")} }
       server { listen 127.0.0.1:${port}; location / { proxy_pass http://weft; proxy_set_header Host $http_host; } }
     }`,
  );
  const child = spawn(NGINX, ["-p", folder, "-c", "nginx.conf", "-e", "error.log"], { stdio: "ignore" });
  const url = `http://127.0.0.1:${port}`;
  await poll(() => fetch(`${url}/api/health`).then(({ status }) => status, String)).toBe(200);
  return { url, stop: () => child.kill("SIGKILL") && once(child, "exit") };
}
