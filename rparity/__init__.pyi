from .oracle import Answer as Answer
from .oracle import R as R
from .testing import assert_parity as assert_parity
