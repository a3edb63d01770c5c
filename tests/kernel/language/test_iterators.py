import pytest

from verify.kernel.errors import Malformed
from verify.kernel.language.iterators import listed


@pytest.mark.parametrize("value", [3, "abc"])
def test_a_number_or_a_string_is_no_list(value):
    with pytest.raises(Malformed, match="the sizes must be a list"):
        listed(value, "the sizes", "[2, 3]")
