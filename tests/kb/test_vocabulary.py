import pytest

from mixlife.kb import MixlifeError
from mixlife.kb.vocabulary import find_property


@pytest.mark.parametrize("name", ["carbonation_depth", "Carbonation depth", "carbonation"])
def test_a_property_is_found_by_name_or_synonym(name):
    assert find_property(name).name == "carbonation_depth"


def test_an_unknown_property_lists_the_known_ones():
    with pytest.raises(MixlifeError, match="dnssm, bulk_diffusion"):
        find_property("slump")
