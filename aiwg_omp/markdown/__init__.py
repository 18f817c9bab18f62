"""Reading Markdown resources: header, body, and the references in them."""
