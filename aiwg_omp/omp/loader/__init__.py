"""How OMP finds and reads resources."""
