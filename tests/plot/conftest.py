import pytest

import onlinelearn as ol


@pytest.fixture(scope="session")
def setting():
    model = ol.SCM(ol.Teacher.graded([1.0, 2.0]), N=50)
    return model, model.sample_student(3, seed=0)


@pytest.fixture(scope="session")
def theory(setting):
    return ol.solve(*setting, [0.5, 1.0], times=range(0, 301, 10))


@pytest.fixture(scope="session")
def runs(setting):
    return ol.simulate(*setting, [0.5, 1.0], times=range(0, 301, 10), trials=3)
