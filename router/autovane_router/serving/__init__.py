"""The parts that the service is put together from."""
