"""From compiled programs to the text of files."""
