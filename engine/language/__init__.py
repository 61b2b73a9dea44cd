"""The knowledge language: text in, statements and tables of clauses out."""
