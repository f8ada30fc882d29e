"""The forms that points take, and what their columns hold. No other folder tests their form."""
