from .oracle import Answer as Answer
from .oracle import R as R
