"""The dashboard at / and the OpenAPI page at /docs."""
