"""The port's side of the experiments. ``serve``, ``tracing`` and ``callees`` run in its process."""
