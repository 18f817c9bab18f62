"""What the choices ask for."""
