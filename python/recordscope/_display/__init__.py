"""The HTML that a notebook shows. It is imported only when something is displayed."""
