"""What every stage shares: records, policy, options, plugins, transports and the worker loop."""
