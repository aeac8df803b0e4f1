"""What the add-on tells the animator when it will not do something."""


class Refusal(Exception):
    """Says what is wrong and how to mend it. Nothing has been changed."""
