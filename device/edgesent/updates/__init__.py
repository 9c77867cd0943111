"""New models over MQTT. A signed manifest names them by hash, and they travel in chunks."""
