"""Global maxima: by subdivision with bounds in one unknown, and by search in several."""
