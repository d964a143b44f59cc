"""Every error that wherefrom raises on purpose."""


class WherefromError(Exception):
    """The root of them all. Its message says what went wrong and what to do."""


class InputError(WherefromError, ValueError):
    """An input or a setting cannot be used."""


class OutputError(WherefromError):
    """An output cannot be written, or would replace something."""


class ModelError(WherefromError):
    """A saved model is missing, damaged, or from a newer release."""
