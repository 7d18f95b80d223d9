"""Many architectures through today's converters, to find what plait runs wrongly or slowly."""
