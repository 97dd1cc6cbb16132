from .oracle import Answer as Answer
from .oracle import R as R
from .testing import assert_parity as assert_parity
from .values import NA_REAL as NA_REAL
from .values import is_na as is_na
