import pandas as pd
import pytest

from mixlife.models.predict import default_model


@pytest.fixture(scope="session")
def ask():
    """Predict mixes given as dicts. One with a `value` is a measured result as well as a row."""

    def answers(property_name, *mixes):
        rows = pd.DataFrame([{"mix": f"M{i}"} | mix for i, mix in enumerate(mixes)])
        return default_model(property_name).predict(rows, rows if "value" in rows else None)

    return answers
