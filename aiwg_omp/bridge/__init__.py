"""The TypeScript extension and the guard policy."""
