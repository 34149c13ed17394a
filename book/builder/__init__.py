"""What makes the site: its pages, its downloads, and what Sphinx needs to know."""
