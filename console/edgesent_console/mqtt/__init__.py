"""The console as an MQTT client: having comments labelled, collecting them, and watching agents."""
