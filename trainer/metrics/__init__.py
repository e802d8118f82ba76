"""The seven text metrics, in process."""
