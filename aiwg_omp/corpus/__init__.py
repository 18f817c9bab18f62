"""Sources, their layouts, frontmatter, selection and search."""
