"""Speaking MQTT: the broker, one connection to it, the wire contract, and a caller."""
