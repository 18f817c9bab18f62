"""Supervised, durable, unattended OMP runs."""
