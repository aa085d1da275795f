"""Failures that a user can act on. Each message names the file and the cause."""


class MqcError(Exception):
    """The message is complete: show it without a traceback."""


class FootageError(MqcError):
    """A video, frame or mask can't be used."""


class ModelError(MqcError):
    """A model, its weights or its device can't be used."""


class ProjectError(MqcError):
    """A project can't be opened or written."""


class ExportError(MqcError):
    """An export can't be written."""
