"""What a build costs, read from its instruction lists."""
