"""ralphkit turns specs into tested commits, and its only public Python module is `ralphkit.agents`."""
