// The OpenAPI page. "Try it out" uses the dashboard's session.

import { sessionKey } from "./core/session.js";

const page = SwaggerUIBundle({
  url: "openapi.json",
  dom_id: "#swagger",
  deepLinking: true,
  validatorUrl: null,
  onComplete: authorise,
});

function authorise() {
  if (sessionKey()) page.preauthorizeApiKey("HTTPBearer", sessionKey());
}

addEventListener("storage", authorise);
