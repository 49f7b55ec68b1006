"""The boosting loop, and the choices around it."""
