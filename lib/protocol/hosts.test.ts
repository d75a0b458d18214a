import { expect, test } from "vitest";
import { isAmong } from "./hosts";
import { hostList } from "./requests";

test.each([
  [" Example.COM ", "example.com"],
  ["example.com.:8443", "example.com:8443"],
  ["192.0.2.1:80", "192.0.2.1:80"],
  ["2001:DB8:0::1", "[2001:db8::1]"],
  ["[::1]:3000", "[::1]:3000"],
  ["xn--bcher-kva.example", "xn--bcher-kva.example"],
  ["@registries", "@registries"],
])("%j is the host %s", (written, meant) => {
  expect(hostList.parse([written])).toEqual([meant]);
});

test("nothing else is a host", () => {
  const others = [
    ...["", "*", "*.example.com", ".example.com", "a..example", "-a.example", "a b.example", "@other"],
    ...["https://example.com", "example.com/path", "example.com?a", "example.com#a", "me@example.com"],
    ...["evil.test\0.example.com", "example.com\nevil.test", "evil.test\\.example.com", "ex%61mple.com"],
    ...["example.com:0", "example.com:65536", "example.com:080", "example.com:", "example.com:80:80"],
    ...["0x7f.1", "2130706433", "127.1", "010.0.0.1", "1.2.3.4.5", "[::1%eth0]", "[1::2::3]", "::1:x"],
    ...["bücher.example", "\u212aeys.example", "１２７.0.0.1", `${"a".repeat(64)}.example`, "a.".repeat(200)],
  ];
  expect(others.filter((text) => hostList.safeParse([text]).success)).toEqual([]);
});

test("a host without a port is open on 443 and 80, and one with a port on that alone", () => {
  const asked = [
    "a.test:443",
    "a.test:80",
    "a.test:22",
    "x.a.test:443",
    "a.test.evil.test:443",
    "b.test:8080",
    "b.test:443",
    "b.test",
  ];
  expect(asked.filter((host) => isAmong(host, ["a.test", "b.test:8080"]))).toEqual([
    "a.test:443",
    "a.test:80",
    "b.test:8080",
  ]);
});
