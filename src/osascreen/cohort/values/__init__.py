"""Reading a column's cells. Each parser sees a column's distinct values, never its rows."""
