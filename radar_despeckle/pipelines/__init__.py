"""The jobs that the library, the commands and the nodes all run."""
