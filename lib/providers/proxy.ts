import { Agent, type Dispatcher, EnvHttpProxyAgent, setGlobalDispatcher } from "undici";
import { describeError } from "@/lib/common/text";
import { invalid } from "@/lib/protocol/errors";
import { isLoopbackName } from "@/lib/protocol/hosts";

export interface ProxySettings {
  HTTP_PROXY?: string;
  HTTPS_PROXY?: string;
  NO_PROXY?: string;
}

/** Sends this process's HTTP requests, to providers and MCP servers alike, the way that the settings say. */
export function routeThroughProxy({ HTTP_PROXY = "", HTTPS_PROXY = "", NO_PROXY = "" }: ProxySettings): void {
  const direct = new Agent();
  setGlobalDispatcher(direct);
  if (!HTTP_PROXY && !HTTPS_PROXY) return;
  let proxied: Dispatcher;
  try {
    // Many proxies allow a tunnel to port 443 only, so plain HTTP is forwarded as it is.
    proxied = new EnvHttpProxyAgent({
      httpProxy: HTTP_PROXY,
      httpsProxy: HTTPS_PROXY,
      noProxy: NO_PROXY,
      proxyTunnel: false,
    });
  } catch (error) {
    throw invalid(
      `HTTPS_PROXY or HTTP_PROXY can't be used (${describeError(error)}): give an http:// address, or unset it.`,
    );
  }
  const byHost: Dispatcher.DispatcherComposeInterceptor = (dispatch) => (options, handler) =>
    isLoopbackName(new URL(options.origin ?? "").hostname)
      ? dispatch(options, handler)
      : proxied.dispatch(options, handler);
  setGlobalDispatcher(direct.compose(byHost));
}
