"""What every stage shares: records, policy, settings, plugins, transports and the worker loop."""
