import math

import numpy as np
import pytest

from edgesent.metrics import evaluate, log_loss, sign_test, softmax, wilson_interval


def test_figures_match_a_case_worked_by_hand():
    scores = [[0.9, 0.1, 0], [0.9, 0.1, 0], [0.3, 0.7, 0], [0.3, 0.7, 0]]
    result = evaluate([0, 0, 0, 1], scores, ["a", "b", "absent"])
    assert result.accuracy == 0.75
    assert result.confusion == [[2, 1, 0], [0, 1, 0], [0, 0, 0]]
    assert vars(result.per_label["b"]) == pytest.approx(
        {"rows": 1, "precision": 0.5, "recall": 1, "f1": 2 / 3}
    )
    assert result.macro_f1 == pytest.approx((4 / 5 + 2 / 3) / 2)
    assert result.calibration_error == pytest.approx((0.1 + 0.2) / 2)


def test_the_interval_is_wilsons():
    assert wilson_interval(80, 100) == pytest.approx((0.7112, 0.8666), abs=1e-4)


def test_the_sign_test_is_the_binomial_tail():
    assert sign_test(lost=8, gained=2) == (1 + 10 + 45) / 1024
    assert sign_test(lost=0, gained=0) == 1
    assert sign_test(lost=3000, gained=3000) == pytest.approx(0.505, abs=1e-3)


def test_huge_logits_do_not_overflow():
    logits = np.array([[0.0, 1000.0], [0.0, 0.0]])
    assert softmax(logits).tolist() == [[0, 1], [0.5, 0.5]]
    assert log_loss([1, 0], logits) == pytest.approx(math.log(2) / 2)
