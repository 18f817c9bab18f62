"""Deploy AI-agent resources into Oh My Pi."""

__version__ = "0.2.0"
