"""Times podsum beside its baselines. docs/performance.md gives the method."""
