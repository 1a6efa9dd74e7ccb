"""The plain files that hooks read and write in place of SQLite."""
