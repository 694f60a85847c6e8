"""`evaluate`, and the `Report` that it returns as text, HTML, a figure, a table or JSON.

A module imports only from those that are listed after it.

Making a report:
    evaluation   `evaluate` itself, which calls the next four in turn
    measuring    every number, for each model on all rows and on each slice
    notes        what was left out, and what to be wary of
    rules        how thresholds are chosen
    columns      validation of the labels and scores

Showing a report:
    results      `Report`, whose methods call the modules below
    html, drawing, text
    tables       the titles and cells that the text and the HTML share
    export       plain data: JSON, and columns for a DataFrame
    comparison   where a later model is clearly worse than the first
    formatting   numbers as text
    records      the fields of a report
"""
