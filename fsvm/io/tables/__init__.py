"""Delimited tables.

Reading one has three stages. rows.py splits the text into cells, where delimiters.py says to.
sheets.py makes a sheet of them, asking headers.py where the data begins. Then reading.py turns the
sheet's columns into arrays. A rule that concerns every row works on a column at a time.

Terms:
    title: A row above the table that is no part of it, such as "Pets of 2020".
    header: The row that names the columns.
    sheet: The data as named columns of text, without the titles.
    feature: A column of the points, as opposed to the label's.
    gap: A missing value, which becomes NaN among numbers and None among texts.
    row names: A first column that has no cell in the header, as R's `write.table` writes it.
"""
