"""The tracker node's inputs and outputs."""
