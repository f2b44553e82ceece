"""Looking for maxima and for the witnesses of bounds. Nothing here is trusted."""
