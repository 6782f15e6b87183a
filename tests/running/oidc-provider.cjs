// An MCP server behind oidc-provider, on loopback. It prints its URL, and ends with its input.
const http = require("node:http");
const { Provider } = require("oidc-provider");

const server = http.createServer().listen(0, "127.0.0.1", () => {
  const origin = `http://127.0.0.1:${server.address().port}`;
  const resource = `${origin}/mcp`;
  const provider = new Provider(origin, {
    scopes: ["offline_access", "read"],
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: true },
      revocation: { enabled: true },
      resourceIndicators: { getResourceServerInfo: () => ({ scope: "read" }) },
    },
  });
  const counts = { authorization_code: 0, refresh_token: 0, revoked: 0 };
  provider.on("grant.success", (context) => counts[context.oidc.params.grant_type]++);
  provider.on("grant.revoked", () => counts.revoked++);
  const issue = provider.callback();

  server.on("request", async (request, response) => {
    const send = (status, body) => response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    if (request.url === "/.well-known/oauth-protected-resource/mcp") {
      return send(200, { resource, authorization_servers: [origin], scopes_supported: ["read"] });
    }
    if (request.url.startsWith("/browser?")) {
      // This stands in for the browser, up to the address that leaves the issuer.
      let [address, cookies] = [decodeURIComponent(request.url.slice("/browser?".length)), []];
      while (address.startsWith(`${origin}/`)) {
        const page = await fetch(address, { redirect: "manual", headers: { cookie: cookies.join("; ") } });
        cookies = page.headers.getSetCookie().map((cookie) => cookie.split(";")[0]).concat(cookies);
        address = new URL(page.headers.get("location"), origin).href;
      }
      return response.writeHead(302, { location: address }).end();
    }
    if (request.url.startsWith("/interaction/")) {
      const { params } = await provider.interactionDetails(request, response);
      const grant = new provider.Grant({ accountId: "user", clientId: params.client_id });
      grant.addOIDCScope(params.scope);
      grant.addResourceScope(resource, "read");
      return provider.interactionFinished(request, response, { login: { accountId: "user" }, consent: { grantId: await grant.save() } });
    }
    if (request.url === "/counts") {
      return response.writeHead(302, { location: JSON.stringify(counts) }).end();
    }
    if (request.url !== "/mcp") {
      return issue(request, response);
    }
    const token = await provider.AccessToken.find(request.headers.authorization?.slice("Bearer ".length));
    if (token?.aud !== resource) {
      return response.writeHead(401, { "www-authenticate": "Bearer" }).end();
    }
    // Each token serves once, so that the next request needs a renewal.
    await token.destroy();
    send(200, { jsonrpc: "2.0", id: 1, result: {} });
  });
  console.log(`url ${resource}`);
});
process.stdin.on("end", () => process.exit()).resume();
