import numpy as np

from vfss_ros.streaming.labellers import favour


def test_a_name_keeps_its_place_in_a_near_tie_but_not_against_clear_evidence():
    scores = np.array([[0, 0.45, 0.35], [0, 0.85, 0.05]])
    held_by_9 = np.array([[0, 1.0, 0]] * 2)
    steady = favour(scores, np.array([0, 7, 9]), held_by_9, np.array([0, 9, 0]))
    assert steady.argmax(1).tolist() == [2, 1]
    np.testing.assert_allclose(steady.sum(1), [0.8, 0.9], rtol=1e-5)


def test_a_new_place_takes_the_scores_as_they_are():
    scores = np.array([[0, 0.5, 0.4]])
    steady = favour(scores, np.array([0, 7, 9]), np.array([[1.0, 0, 0]]), np.array([0, 9, 7]))
    np.testing.assert_allclose(steady, scores, rtol=1e-5)
