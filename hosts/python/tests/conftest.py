import flexor
import pytest


@pytest.fixture
def mannequin():
    return flexor.Document.open("demo:mannequin")


@pytest.fixture(scope="session")
def rig():
    return flexor.Document.open("demo:mannequin").rig


@pytest.fixture(scope="session")
def skeleton(rig):
    return rig.skeleton


@pytest.fixture(scope="session")
def dog():
    return flexor.Document.open("demo:dog").rig
