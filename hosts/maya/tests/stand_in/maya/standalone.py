def initialize():
    pass


def uninitialize():
    pass
