"""How a trial can end, other than with an answer that is right."""


class Unsuitable(Exception):
    """The question does not fit the model, and nothing has been asked. Another is drawn."""


class NotJudged(Exception):
    """The judge cannot be sure."""


class Fault(Exception):
    """A false statement: a line of Python that makes it, and what is wrong with it."""


class Crash(Fault):
    """An exception that is not one of symstat's own."""


class OutOfTime(BaseException):
    """Not an `Exception`, so that no handler in the engine takes it."""
