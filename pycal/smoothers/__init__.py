"""R's smoothers and density estimates."""
