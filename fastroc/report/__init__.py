"""`evaluate`, and the `Report` that it returns as text, HTML, a figure, a table or JSON."""
