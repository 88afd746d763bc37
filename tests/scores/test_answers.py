import operator
from itertools import product

import numpy as np
import pandas as pd
import pytest

from osascreen.scores import Answers

LEFT, RIGHT = np.array(list(product([1, 0, np.nan], repeat=2))).T


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (operator.and_, operator.and_),
        (operator.or_, operator.or_),
        (lambda a, _: ~a, lambda a, _: ~a),
        (Answers.otherwise, pd.Series.fillna),
        (lambda a, b: a.yes_where(b.yes), lambda a, b: a.mask(b.fillna(False), True)),
        (lambda a, b: a.no_where(b.yes), lambda a, b: a.mask(b.fillna(False), False)),
    ],
)
def test_unknown_behaves_as_in_the_nullable_booleans_of_pandas(ours, theirs):
    found = ours(Answers.of(LEFT), Answers.of(RIGHT))
    plain = theirs(pd.Series(LEFT, dtype="boolean"), pd.Series(RIGHT, dtype="boolean"))
    np.testing.assert_array_equal(found.numbers(), plain.to_numpy(float, na_value=np.nan))
    assert not (found.yes & found.no).any()
