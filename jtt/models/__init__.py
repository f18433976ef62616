"""Networks, N-grams and reservoirs, as pure functions of arrays."""
