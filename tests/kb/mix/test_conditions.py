import numpy as np
import pandas as pd
import pytest

from mixlife.kb.mix.conditions import accelerated, co2_pct, specimen_shape, unknown_shape

SHAPES = {
    "cube": ["CUBE 100", "cub.", "150mm cubes", "cúbica", "terning", "100/100/100", "15x15x15 cm"],
    "cylinder": ["cyl", "Zylinder", "cilindro", "cylindre", "4x8 in.", "Ø100 × 200", "圆柱体"],
    "prism": ["40x40x160 mm", "Prisma"],
    "core": ["Bohrkern", "cores"],
    None: ["150 mm", "100x100", "cube or cylinder", "incubated", "cubic metre"],
}


@pytest.mark.parametrize(("shape", "texts"), SHAPES.items())
def test_shapes(shape, texts):
    assert [specimen_shape(text) for text in texts] == [shape] * len(texts)


def test_a_size_alone_leaves_the_shape_unstated_but_a_word_is_asked_about():
    assert list(map(unknown_shape, ["150 mm", "100x100mm", "Klotz", "cube"])) == [0, 0, 1, 0]


def test_a_stated_co2_outranks_the_methods():
    methods = ["EN 12390-12", "EN 12390-12", "natural carbonation", "accelerated, 20 °C", None]
    tests = pd.DataFrame({"method": methods, "co2_pct": [None, 4, None, None, None]})
    np.testing.assert_array_equal(co2_pct(tests), [3, 4, 0.04, np.nan, np.nan])
    np.testing.assert_array_equal(accelerated(tests), [1, 1, 0, 1, np.nan])
