"""Results as Standard Webhooks. `docs/webhook.md` has the format and the guarantees."""
