"""Tools for people who edit the knowledge: explain, check, diff, test and measure."""
