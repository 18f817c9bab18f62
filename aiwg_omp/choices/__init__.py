"""A request, applied to the config. Only this stage sees flags or the network."""
