"""Turn a resource into the bytes that OMP reads as its author meant them."""
