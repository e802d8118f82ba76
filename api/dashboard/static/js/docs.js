// The OpenAPI page. "Try it out" uses the token with which the dashboard was signed in.

import { storedToken } from "./core/token.js";

const page = SwaggerUIBundle({
  url: "openapi.json",
  dom_id: "#swagger",
  deepLinking: true,
  validatorUrl: null,
  onComplete: () => storedToken() && page.preauthorizeApiKey("HTTPBearer", storedToken()),
});
