"""The one exception that bad input raises."""


class RadarError(ValueError):
    """Input, a setting or a file cannot be used. The message is one line that names the cause."""


def one_line(error: BaseException) -> str:
    """Any exception as a single line for a log or a terminal."""
    text = " ".join(str(error).split())
    return text if isinstance(error, RadarError | OSError) else f"{type(error).__name__}: {text}"
