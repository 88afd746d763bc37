"""A table of pictures and a yes or no has no measures by which to know its patients again."""

import numpy as np
import pandas as pd
import pytest

from osascreen import InputError, Protocol, calibrate, evaluate, patients, train


def test_training_pictures_are_known_again_and_others_of_the_same_names_are_not(
    informed, tmp_path, monkeypatch
):
    outcome = np.arange(60) % 2
    signal = outcome + np.random.default_rng(0).normal(size=60)
    files = [tmp_path / f"{number}.jpg" for number in range(60)]
    for file in files:
        file.write_text(f"first clinic {file.name}")
    table = pd.DataFrame({"profile_photo": map(str, files), "outcome": outcome})
    monkeypatch.setattr(informed, "name", "profile")
    model = train(table, [informed(signal)], protocol=Protocol(holdout=0.2)).model

    monkeypatch.setattr(patients, "open_source", lambda *_: informed(signal[1:]))
    assert "optimistic" in evaluate(table[1:], model).study.validation
    with pytest.raises(InputError, match="fitted on some or all"):
        calibrate(table[1:], model)
    for file in files:
        file.write_text(f"second clinic {file.name}")
    assert "optimistic" not in evaluate(table[1:], model).study.validation
