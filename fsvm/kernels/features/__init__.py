"""The built-in features, which `kernel.on(...)` applies to points before it compares them."""
