"""From the choices to what a deployment should hold. It never sees the deployed files."""
