"""The classical filters that the networks are measured against."""
