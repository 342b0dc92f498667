"""The hook path. Start-up time is nearly all of its cost, so this package imports nothing by itself."""
